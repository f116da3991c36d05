#pragma once

#include "engine/cpu/decode/Decoder.h"

namespace kernelpad::cpu {

OpcodeTable conversionOpcodes();
OpcodeTable roundedOpcodes();
OpcodeTable halfOpcodes();
OpcodeTable signOpcodes();
OpcodeTable approximateOpcodes();
OpcodeTable relationOpcodes();
OpcodeTable bitOpcodes();
OpcodeTable specialIntegerOpcodes();
OpcodeTable scalarVideoOpcodes();
OpcodeTable simdVideoOpcodes();
OpcodeTable matrixProductOpcodes();
OpcodeTable matrixMoveOpcodes();
OpcodeTable sparseProductOpcodes();
OpcodeTable warpgroupOpcodes();

struct Meaning;
void addRoundedMeanings(std::vector<Meaning> &all);
void addApproximateMeanings(std::vector<Meaning> &all);
void addConversionMeanings(std::vector<Meaning> &all);
void addBitMeanings(std::vector<Meaning> &all);
void addSignMeanings(std::vector<Meaning> &all);

} // namespace kernelpad::cpu
