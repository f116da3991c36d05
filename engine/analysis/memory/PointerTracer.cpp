#include "engine/analysis/memory/PointerTracer.h"

namespace kernelpad::analysis {

const PointerSources &PointerTracer::sourcesIn(const ptx::Function &function)
{
    return m_sources.try_emplace(&function, function).first->second;
}

const PointerUse &PointerTracer::addressOf(const cpu::Site &access)
{
    PointerUse &use = m_addresses[access.index];
    if (!use.site) {
        const std::string_view name = addressRegisterOf(*access.statement);
        use = {&access, name, sourcesIn(*access.function).of(name)};
    }
    return use;
}

const PointerUse &PointerTracer::storedBy(const cpu::Site &store, const ptx::Argument &value)
{
    PointerUse &use = m_stored[&value];
    if (!use.site)
        use = {&store, value.name, sourcesIn(*store.function).of(value.name)};
    return use;
}

const PointerUse &PointerTracer::argumentOf(const cpu::Site &call, PointerSource parameter)
{
    PointerUse &use = m_arguments[{call.index, parameter.place, parameter.offset}];
    if (!use.site) {
        const PointerSources &sources = sourcesIn(*call.function);
        const auto [store, name] = sources.argumentOf(*call.statement, parameter.place, parameter.offset);
        use = {store ? &siteOf(*store, call) : &call, name, sources.of(name)};
    }
    return use;
}

} // namespace kernelpad::analysis
