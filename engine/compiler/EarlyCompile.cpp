#include "engine/compiler/EarlyCompile.h"

#include "engine/base/Installation.h"
#include "engine/base/Log.h"
#include "engine/base/Text.h"

#include <algorithm>
#include <csignal>
#include <fcntl.h>
#include <fmt/format.h>
#include <ranges>
#include <set>

namespace kernelpad {
namespace {

// NVRTC does not say that a declaration in an included file is never referenced.
bool mayBeUnreferenced(const source::Declaration &declared, const std::set<std::string_view> &used)
{
    using enum source::Declaration::Kind;
    if (declared.kind == Type)
        return std::ranges::any_of(declared.members, [&](const source::Declaration &member) {
            return member.kind != Variable && mayBeUnreferenced(member, used);
        });
    return !declared.isKernel()
        && !std::ranges::all_of(declared.names, [&](const std::string &name) { return used.contains(name); });
}

} // namespace

bool EarlyCompile::suits(const source::PreparedSource &prepared)
{
    const source::Preprocessed &preprocessed = prepared.preprocessed;
    if (!prepared.slowIncludes.empty() || preprocessed.files.size() > 1 || prepared.text.contains("__has_include")
        || prepared.text.contains("__INCLUDE_LEVEL__") || prepared.text.contains("pragma once"))
        return false;
    std::set<std::string_view> used;
    for (const source::Declaration *user : prepared.kept)
        for (const source::Token &token : user->tokens)
            if (!std::ranges::contains(user->names, token.text))
                used.insert(token.text);
    return std::ranges::none_of(prepared.kept,
                                [&](const source::Declaration *kept) { return mayBeUnreferenced(*kept, used); });
}

EarlyCompile::EarlyCompile(const Nvrtc &nvrtc, NvrtcInput like)
    : m_like(std::move(like))
    , m_file(::open(cacheFolder("precompiled").c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600))
{
    // The lease's holder is told of an open by a signal, and SIGURG is ignored.
    if (!m_file || ::fcntl(m_file.get(), F_SETSIG, SIGURG) != 0 || ::fcntl(m_file.get(), F_SETLEASE, F_WRLCK) != 0)
        return;
    NvrtcInput input = m_like;
    input.text = fmt::format("#pragma nv_hdrstop\n#include \"/proc/self/fd/{}\"\n#ifndef __kp_whole\n#error\n#endif\n",
                             m_file.get());
    m_output = std::async(std::launch::async, [nvrtc, input = std::move(input), stop = m_stop.get_token()] {
        return nvrtc.compile(input, stop);
    });
}

// Closing the file would end the lease only with its last descriptor, which a child may have until it calls exec().
EarlyCompile::~EarlyCompile()
{
    m_stop.request_stop();
    ::fcntl(m_file.get(), F_SETLEASE, F_UNLCK);
}

std::optional<NvrtcOutput> EarlyCompile::finish(const NvrtcInput &input, std::string_view source,
                                                const std::stop_token &stop)
{
    const auto allButText = [](const NvrtcInput &of) {
        return std::tie(of.name, of.headers, of.flags, of.nameExpressions, of.readableFolders);
    };
    if (!m_output.valid() || allButText(input) != allButText(m_like))
        return std::nullopt;
    // Without the last line, which NVRTC misses if it reads early or the disk is full, the compile fails.
    writeAll(m_file.get(),
             fmt::format("#line 1 \"{}\"\n{}\n\n#define __kp_whole\n", spellablePath(input.name),
                         withoutByteOrderMark(source)));
    ::fcntl(m_file.get(), F_SETLEASE, F_UNLCK);
    const std::stop_callback forwardStop(stop, [this] { m_stop.request_stop(); });
    Result<NvrtcOutput> output = m_output.get();
    if (!output || !output->compiled)
        return std::nullopt;
    logLine("compile", "it had been started before the edit");
    return *std::move(output);
}

void EarlyCompiles::enable(bool isEnabled)
{
    const std::lock_guard lock(m_mutex);
    m_isEnabled = isEnabled;
    m_waiting.reset();
}

EarlyCompiles::Turn::Turn(EarlyCompiles &compiles)
    : owner(compiles)
{
    const std::lock_guard lock(owner.m_mutex);
    ++owner.m_turns;
    waiting = std::move(owner.m_waiting);
}

EarlyCompiles::Turn::~Turn()
{
    waiting.reset();
    const std::lock_guard lock(owner.m_mutex);
    if (--owner.m_turns == 0 && owner.m_isEnabled && startNext)
        owner.m_waiting = startNext();
}

} // namespace kernelpad
