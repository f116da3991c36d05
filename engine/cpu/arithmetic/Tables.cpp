#include "engine/cpu/arithmetic/Tables.h"

#include "engine/cpu/decode/InstructionSet.h"
#include "engine/cpu/instructions/Meaning.h"

namespace kernelpad::cpu {

std::vector<OpcodeTable> arithmeticOpcodes()
{
    return {conversionOpcodes(),    roundedOpcodes(),   halfOpcodes(),          signOpcodes(),
            approximateOpcodes(),   relationOpcodes(),  bitOpcodes(),           specialIntegerOpcodes(),
            scalarVideoOpcodes(),   simdVideoOpcodes(), matrixProductOpcodes(), matrixMoveOpcodes(),
            sparseProductOpcodes(), warpgroupOpcodes()};
}

void addArithmeticMeanings(Meanings &all)
{
    addRoundedMeanings(all);
    addApproximateMeanings(all);
    addConversionMeanings(all);
    addBitMeanings(all);
    addSignMeanings(all);
}

} // namespace kernelpad::cpu
