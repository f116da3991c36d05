#include "engine/compiler/messages/Explanations.h"

namespace kernelpad {

void explain(std::vector<Diagnostic> &, const source::PreparedSource &) {}

} // namespace kernelpad
