#include "engine/analysis/memory/AliasPromises.h"

#include "engine/ptx/Loops.h"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <utility>

namespace kernelpad::analysis {

ReadOnlyLoads::ReadOnlyLoads(cpu::LaunchView launch, const ArrayNames &names)
    : m_names(names)
{
    for (const cpu::Site &site : launch.sites()) {
        const std::string_view opcode = site.statement->opcode;
        if (opcode == "tex" || opcode == "tld4"
            || (opcode == "ld" && std::ranges::contains(site.statement->modifiers, "nc"))) {
            m_isReadOnlyLoad.resize(launch.sites().size());
            m_isReadOnlyLoad[site.index] = true;
        }
    }
}

void ReadOnlyLoads::access(const RegionAccess &request)
{
    if (m_isReadOnlyLoad.empty())
        return;
    if (request.event.kind != cpu::AccessKind::Load) {
        Writes &writes = m_writes[request.region.id];
        writes.latest = &request.site;
        forEachRun(request.lanes, request.event.targets.adjoining(), [&](unsigned first, unsigned last) {
            const ByteSpan span = spanOf(request.event, first, last);
            for (std::uint64_t at = span.begin; at < span.end;) {
                std::bitset<pageBytes> &page = writes.pages[at / pageBytes];
                do
                    page.set(at % pageBytes);
                while (++at < span.end && at % pageBytes != 0);
            }
        });
        return;
    }
    const auto writes = m_isReadOnlyLoad[request.event.site.index] ? m_writes.find(request.region.id) : m_writes.end();
    for (const unsigned lane : eachLane(writes == m_writes.end() ? 0 : request.lanes)) {
        const auto page = writes->second.pages.find(request.offset(lane) / pageBytes);
        const auto isWritten = [&](std::uint64_t byte) {
            return page->second[(request.offset(lane) + byte) % pageBytes];
        };
        if (page == writes->second.pages.end()
            || std::ranges::none_of(std::views::iota(0U, request.event.width), isWritten))
            continue;
        const auto [entry, isNew] = m_staleLoads.try_emplace({request.site.line, request.region.id});
        if (isNew) {
            const NamedElement element = m_names.elementAt(request.region, request.offset(lane), request.event.width);
            Finding &finding = entry->second.first =
                request.view.findingAt(request.event.site, lane, cause::StaleReadOnlyLoad{element.text});
            finding.element = element.id;
            finding.otherLocation = writes->second.latest->location();
        }
        entry->second.threads.add(request.block, request.warp, laneBit(lane));
    }
}

RestrictPointers::RestrictPointers(cpu::LaunchView launch, SourceTokens &source, const debug::DebugInfo &debugInfo,
                                   const ArrayNames &names, PointerTracer &pointers)
    : m_names(names)
    , m_tracer(pointers)
    , m_swapped(launch)
{
    const ptx::Function *previous = nullptr;
    for (const cpu::Site &site : launch.sites()) {
        if (std::exchange(previous, site.function) == site.function || site.function->parameters.size() >= nobody
            || m_functions.contains(site.function))
            continue;
        for (PointerParameter &parameter : restrictParametersOf(source, debugInfo, *site.function)) {
            m_functions[site.function].name = site.function->name;
            m_functions[site.function].pointers.emplace_back(std::move(parameter));
        }
        for (const InlinedPromise &promise : inlinedPromisesIn(source, debugInfo, *site.function)) {
            Function &inlined =
                m_inlined
                    .emplace(site.function, Function{promise.function, &siteOf(*promise.entry, site), promise.code})
                    ->second;
            for (const PointerParameter &parameter : promise.pointers | std::views::take(nobody))
                inlined.pointers.emplace_back(parameter);
            inlined.isInLoop = std::ranges::any_of(ptx::loopsOf(*site.function),
                                                   [&](ptx::Loop loop) { return loop.contains(*promise.entry); });
            if (inlined.isInLoop)
                m_entries.emplace(inlined.entry->sequence, &inlined);
        }
    }

    for (const ptx::Function *function : m_functions | std::views::keys)
        if (function != &launch.kernel())
            m_swapped.watch(*function, m_tracer.sourcesIn(*function));

    const auto kernel = m_functions.find(&launch.kernel());
    if (kernel == m_functions.end())
        return;
    std::vector<Pointer> &parameters = kernel->second.pointers;
    const std::vector<ArgumentBytes> &arguments = launch.launch().arguments;
    for (std::size_t index = 0; index < std::min(parameters.size(), arguments.size()); ++index) {
        DeviceAddress address = 0;
        if (arguments[index].size() == sizeof address)
            std::memcpy(&address, arguments[index].data(), sizeof address);
        parameters[index].region = launch.globalRegionAt(address);
    }
    if (std::ranges::none_of(parameters, [&](const Pointer &each) {
            return each.isRestrict && each.region && std::ranges::count(parameters, each.region, &Pointer::region) > 1;
        }))
        m_functions.erase(kernel);
    else
        m_swapped.watch(launch.kernel(), m_tracer.sourcesIn(launch.kernel()));
}

void RestrictPointers::enter(cpu::WarpView warp)
{
    const void *frame = warp.frame().key();
    for (auto call = m_calls.lower_bound({frame, nullptr}); call != m_calls.end() && call->first.first == frame;)
        call = m_calls.erase(call);
}

void RestrictPointers::run(cpu::WarpView warp, const cpu::SequenceEvent &event)
{
    m_swapped.run(warp, event);
    for (auto [entry, end] = m_entries.equal_range(event.sites.back().sequence); entry != end; ++entry)
        m_calls.erase({warp.frame().key(), entry->second});
}

RestrictPointers::Reached RestrictPointers::promisesAbout(const PointerUse &use)
{
    Reached reached;
    const ptx::Function *function = use.site->function;
    if (const auto own = m_functions.find(function);
        own != m_functions.end() && use.source.kind == PointerSource::Kind::Parameter && use.source.offset == 0)
        reached.emplace_back(&own->second, use.source.place);
    for (auto [entry, end] = m_inlined.equal_range(function); entry != end; ++entry) {
        Function &inlined = entry->second;
        // A sequence is announced after its accesses, so only the later ones are known to be of the new call.
        if (!inlined.code.contains(use.site->statement->ptxLine)
            || (inlined.isInLoop && use.site->sequence == inlined.entry->sequence))
            continue;
        const ptx::Statement *start = m_tracer.sourcesIn(*function).startOf(use.name, [&](const ptx::Statement &each) {
            return std::ranges::contains(inlined.pointers, &each, &Pointer::definition);
        });
        if (start)
            reached.emplace_back(
                &inlined, std::ranges::find(inlined.pointers, start, &Pointer::definition) - inlined.pointers.begin());
    }
    return reached;
}

void RestrictPointers::access(const RegionAccess &request)
{
    if (m_functions.empty() && m_inlined.empty())
        return;
    m_swapped.reach(request.view, request.event.site);
    m_tracer.follow(request.view.frame(), m_tracer.addressOf(request.event.site),
                    [&](const cpu::FrameView &call, const PointerUse &use) {
                        const auto [reached, isNew] = m_reached.try_emplace(&use);
                        if (isNew)
                            reached->second = promisesAbout(use);
                        for (const auto &[function, pointer] : reached->second)
                            accessThrough(request, call, *function, pointer);
                        if (use.source.kind == PointerSource::Kind::Unknown)
                            accessThroughSwapped(request, call, use);
                    });
}

void RestrictPointers::accessThroughSwapped(RegionAccess request, const cpu::FrameView &frame, const PointerUse &use)
{
    const SwappedPointers::Parameters *parameters = m_swapped.find(frame, use.name);
    for (LaneMask left = parameters ? request.lanes : 0; left != 0; left &= ~request.lanes) {
        const std::uint8_t parameter = (*parameters)[firstLane(left)];
        request.lanes = 0;
        for (const unsigned lane : eachLane(left))
            request.lanes |= LaneMask{(*parameters)[lane] == parameter} << lane;
        if (parameter != SwappedPointers::unknown)
            accessThrough(request, frame, m_functions.at(&frame.function()), parameter);
    }
}

void RestrictPointers::record(Pages &pages, const Access &access, bool isKernel, const auto &visit)
{
    for (const unsigned lane : eachLane(access.lanes)) {
        const auto offset = static_cast<std::uint64_t>(access.offsets[lane]);
        auto &page = pages[{access.region, isKernel ? 0 : lane, offset / pageBytes}];
        for (Users &users : std::span(page).subspan(offset % pageBytes) | std::views::take(access.width)) {
            visit(lane, users);
            if (access.writes)
                users.writer = access.pointer;
            else if (users.readers[0] != access.pointer)
                users.readers = {access.pointer, users.readers[0]};
        }
    }
}

void RestrictPointers::accessThrough(const RegionAccess &request, const cpu::FrameView &frame, Function &function,
                                     std::uint8_t own)
{
    constexpr std::size_t mostPostponed = 4096;
    std::vector<Pointer> &pointers = function.pointers;
    const bool isKernel = frame.depth() == 0 && !function.entry;
    const bool writes = request.event.kind != cpu::AccessKind::Load;
    pointers[own].region = &request.region;
    pointers[own].latest[writes] = &request.site;
    const bool isShared = std::ranges::count(pointers, &request.region, &Pointer::region) > 1;
    function.sharesAnArray |= isShared;
    if (isKernel && !isShared)
        return;

    const Access access{&request.region, request.event.targets.offsets, request.lanes, request.event.width, own,
                        writes};
    Call &call = m_calls[{isKernel ? nullptr : frame.key(), &function}];
    if (!function.sharesAnArray) {
        if (call.postponed.size() < mostPostponed)
            call.postponed.push_back(access);
        return;
    }
    for (const Access &earlier : std::exchange(call.postponed, {}))
        record(call.pages, earlier, isKernel, [](unsigned, const Users &) {});
    const auto clashes = [&](std::uint8_t other) {
        return other != nobody && other != own && (pointers[own].isRestrict || pointers[other].isRestrict);
    };
    record(call.pages, access, isKernel, [&](unsigned lane, const Users &users) {
        if (clashes(users.writer))
            report(request, lane, function.name, pointers[own], pointers[users.writer], true);
        for (const std::uint8_t reader : users.readers)
            if (writes && clashes(reader))
                report(request, lane, function.name, pointers[own], pointers[reader], false);
    });
}

void RestrictPointers::report(const RegionAccess &request, unsigned lane, std::string_view function, const Pointer &own,
                              const Pointer &other, bool otherWrote)
{
    const auto [entry, isNew] =
        m_aliases.try_emplace({function, std::min(own.name, other.name), std::max(own.name, other.name)});
    if (isNew) {
        const bool isLocal = request.region.space == cpu::Space::Local;
        const NamedElement element = isLocal
            ? NamedElement{.text = "a local variable"}
            : m_names.elementAt(request.region, request.offset(lane), request.event.width);
        Finding &finding = entry->second.first = request.view.findingAt(
            request.event.site, lane,
            cause::RestrictAlias{request.event.kind, otherWrote ? cpu::AccessKind::Store : cpu::AccessKind::Load,
                                 element.text, own.name, other.name});
        if (!isLocal)
            finding.element = element.id;
        finding.otherLocation = other.latest[otherWrote]->location();
    }
    entry->second.threads.add(request.block, request.warp, laneBit(lane));
}

} // namespace kernelpad::analysis
