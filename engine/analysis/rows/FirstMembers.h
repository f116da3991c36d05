#pragma once

#include "engine/analysis/ArrayNames.h"
#include "engine/analysis/memory/PointerSources.h"
#include "engine/cpu/Site.h"
#include "engine/debug/DebugInfo.h"
#include "engine/source/Tokens.h"

namespace kernelpad::analysis {

// The first member of a struct has the struct's own address, so `sum(item.first)` compiles to a mere mov or st.param of
// that.
// The size of the member array that such a copy points to, if its statement can mean nothing else; otherwise 0.
std::uint64_t bytesOfFirstMember(const cpu::Site &copy, source::Tokens statement, const PointerSources &pointers,
                                 const debug::Function &function, const ArrayNames &names);

bool isSymbolOf(std::string_view symbol, std::string_view name); // of a shared or global variable

} // namespace kernelpad::analysis
