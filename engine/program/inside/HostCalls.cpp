#include "engine/program/inside/HostCalls.h"

#include "engine/base/Text.h"
#include "engine/program/unit/Unit.h"

#include <algorithm>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <filesystem>
#include <map>
#include <mutex>
#include <ranges>
#include <unistd.h>
#include <unordered_map>
#include <unwind.h>

namespace kernelpad::program {
namespace {

class HostSymbols {
public:
    const HostSite &siteOf(std::span<void *const> addresses)
    {
        const std::string_view key = asText(std::as_bytes(addresses));
        const std::lock_guard lock(m_mutex);
        if (const auto known = m_sites.find(key); known != m_sites.end())
            return known->second;
        CallStack frames;
        for (void *address : addresses)
            std::ranges::copy(framesAt(reinterpret_cast<Dwarf_Addr>(address) - 1), std::back_inserter(frames));
        HostSite site{usersFrames(std::move(frames))};
        site.location = site.stack.empty() ? SourceLocation() : site.stack.front().location;
        return m_sites.emplace(key, std::move(site)).first->second;
    }

private:
    struct TextHash : std::hash<std::string_view> {
        using is_transparent = void;
    };

    Dwfl_Module *moduleAt(Dwarf_Addr address)
    {
        static constexpr Dwfl_Callbacks callbacks{.find_elf = ::dwfl_linux_proc_find_elf,
                                                  // The standard search would also ask servers for debug information.
                                                  .find_debuginfo = [](Dwfl_Module *, void **, const char *, Dwarf_Addr,
                                                                       const char *, const char *, GElf_Word,
                                                                       char **) { return -1; }};
        if (Dwfl_Module *module = m_session ? ::dwfl_addrmodule(m_session, address) : nullptr)
            return module;
        if (!m_session)
            m_session = ::dwfl_begin(&callbacks);
        ::dwfl_report_begin(m_session);
        ::dwfl_linux_proc_report(m_session, ::getpid());
        ::dwfl_report_end(m_session, nullptr, nullptr);
        return ::dwfl_addrmodule(m_session, address);
    }

    static std::string pathIn(Dwarf_Die *unit, const char *file)
    {
        Dwarf_Attribute attribute;
        const char *folder = ::dwarf_formstring(::dwarf_attr(unit, DW_AT_comp_dir, &attribute));
        return file
            ? (std::filesystem::path(folder ? folder : "") / replaced(file, quoteInPath, "\"")).lexically_normal()
            : "";
    }

    static SourceLocation callPlaceOf(Dwarf_Die *inlined, Dwarf_Die *unit)
    {
        Dwarf_Attribute attribute;
        Dwarf_Word file = 0;
        Dwarf_Word line = 0;
        Dwarf_Files *files = nullptr;
        ::dwarf_formudata(::dwarf_attr(inlined, DW_AT_call_file, &attribute), &file);
        ::dwarf_formudata(::dwarf_attr(inlined, DW_AT_call_line, &attribute), &line);
        ::dwarf_getsrcfiles(unit, &files, nullptr);
        return {pathIn(unit, ::dwarf_filesrc(files, file, nullptr, nullptr)), static_cast<int>(line)};
    }

    // The functions whose code holds the address, outermost first.
    static bool findFunctions(Dwarf_Die *parent, Dwarf_Addr address, std::vector<Dwarf_Die> &found)
    {
        Dwarf_Die child;
        for (int status = ::dwarf_child(parent, &child); status == 0; status = ::dwarf_siblingof(&child, &child)) {
            const int tag = ::dwarf_tag(&child);
            const bool holds = ::dwarf_haspc(&child, address) == 1;
            if (holds && (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine))
                found.push_back(child);
            // A namespace or a function may hold others, such as lambdas, whose code lies elsewhere.
            if ((holds || found.empty()) && (findFunctions(&child, address, found) || holds))
                return true;
        }
        return false;
    }

    // Innermost first, with inlined calls.
    const CallStack &framesAt(Dwarf_Addr address)
    {
        const auto [entry, isNew] = m_frames.try_emplace(address);
        CallStack &frames = entry->second;
        Dwfl_Module *module = isNew ? moduleAt(address) : nullptr;
        const char *name = module
            ? ::dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr)
            : nullptr;
        const auto isNamed = [&](const char *prefix) {
            return std::filesystem::path(name).filename().string().starts_with(prefix);
        };
        // Some builds of the system's libraries have their lines too.
        if (!name
            || std::ranges::any_of(std::array{"libkernelpad", "libstdc++.", "libgcc_s.", "libgomp.", "libc."}, isNamed))
            return frames;
        Dwarf_Addr bias = 0;
        Dwarf_Die *unit = ::dwfl_module_addrdie(module, address, &bias);
        Dwarf_Line *line = unit ? ::dwarf_getsrc_die(unit, address - bias) : nullptr;
        if (!line)
            return frames;
        SourceLocation place{pathIn(unit, ::dwarf_linesrc(line, nullptr, nullptr))};
        ::dwarf_lineno(line, &place.line);
        std::vector<Dwarf_Die> functions;
        findFunctions(unit, address - bias, functions);
        for (Dwarf_Die &function : functions | std::views::reverse) {
            const char *functionName = ::dwarf_diename(&function);
            frames.push_back({functionName ? functionName : "", place});
            if (::dwarf_tag(&function) == DW_TAG_inlined_subroutine)
                place = callPlaceOf(&function, unit);
        }
        if (frames.empty())
            frames.push_back({"", place});
        return frames;
    }

    bool isUsersFile(const std::string &file)
    {
        const auto [entry, isNew] = m_isUsers.try_emplace(file, false);
        if (!isNew || file.empty() || file.starts_with("/usr/include/") || file.contains("/include/c++/")
            || file.contains("/lib/gcc/") || file.contains("/sysroot/") || file.contains(".cudafe1.")
            || file.contains("nvcc_internal_") || file.contains("kernelpad_unit"))
            return entry->second;
        std::error_code ignored;
        for (std::filesystem::path folder = file; folder.has_relative_path(); folder = folder.parent_path())
            if (std::filesystem::exists(folder / "crt/host_runtime.h", ignored))
                return false;
        return entry->second = true;
    }

    // A launch goes through stubs that nvcc writes, and then a function that has the kernel's name and line.
    CallStack usersFrames(CallStack frames)
    {
        const auto isStub = [](const StackFrame &frame) { return frame.function.contains("__device_stub_"); };
        const auto stub = std::ranges::find_if(frames, isStub);
        if (const auto kernel = std::find_if_not(stub, frames.end(), isStub); kernel != frames.end())
            frames.erase(frames.begin(), kernel + 1);
        std::erase_if(frames, [this](const StackFrame &frame) { return !isUsersFile(frame.location.file); });
        return frames;
    }

    std::recursive_mutex m_mutex;
    Dwfl *m_session = nullptr;
    std::unordered_map<std::string, HostSite, TextHash, std::equal_to<>> m_sites;
    std::unordered_map<Dwarf_Addr, CallStack> m_frames;
    std::map<std::string, bool> m_isUsers;
};

} // namespace

const HostSite &currentHostSite()
{
    struct Addresses {
        std::array<void *, 64> all;
        std::size_t count = 0;
    } addresses;
    ::_Unwind_Backtrace(
        [](_Unwind_Context *frame, void *data) {
            auto &found = *static_cast<Addresses *>(data);
            // An interrupted frame has its instruction's own address, where the others have the one after the call.
            int isInterrupted = 0;
            const _Unwind_Ptr address = ::_Unwind_GetIPInfo(frame, &isInterrupted);
            if (address != 0)
                found.all[found.count++] = reinterpret_cast<void *>(address + (isInterrupted != 0));
            return found.count < found.all.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
        },
        &addresses);
    return hostSiteOf(std::span(addresses.all).first(addresses.count));
}

const HostSite &hostSiteOf(std::span<void *const> returnAddresses)
{
    static HostSymbols *const symbols = new HostSymbols; // never destroyed, like the sites that it hands out
    return symbols->siteOf(returnAddresses);
}

} // namespace kernelpad::program
