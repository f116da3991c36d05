// NVRTC's API, on the real NVRTC. Only the cubin differs: it is the PTX, since that is what the CPU device runs.

#include "engine/runtime/driver/Images.h"
#include "engine/runtime/process/Call.h"

#include <algorithm>
#include <cstring>
#include <magic_enum/magic_enum.hpp>
#include <nvrtc.h>
#include <utility>

namespace kernelpad::runtime {
namespace {

struct NvrtcProgram {
    NvrtcInput input;
    std::optional<NvrtcOutput> output;
};

// It outlives cudaDeviceReset(), and the destructors of the program's static objects.
struct NvrtcState {
    Handles<nvrtcProgram, NvrtcProgram> programs{"NVRTC program"};
};

NvrtcState &nvrtcState()
{
    static auto &state = *new NvrtcState;
    return state;
}

// A Failure's code is an nvrtcResult here.
std::unexpected<Failure> refuseNvrtc(nvrtcResult code, std::string reason, std::string advice = {})
{
    return refuse(static_cast<cudaError_t>(code), std::move(reason), std::move(advice));
}

nvrtcResult nvrtcCall(const char *name, const std::function<Status<>()> &body)
{
    const Call scope(name);
    const Status<> status = body();
    if (status)
        return NVRTC_SUCCESS;
    const cudaError_t code = status.error().code;
    const nvrtcResult result = code == cudaErrorInvalidValue ? NVRTC_ERROR_INVALID_INPUT
        : code == cudaErrorInvalidResourceHandle             ? NVRTC_ERROR_INVALID_PROGRAM
        : code == cudaErrorNotSupported                      ? NVRTC_ERROR_INTERNAL_ERROR
                                                             : static_cast<nvrtcResult>(code);
    scope.failed(status.error(), nvrtcGetErrorString(result));
    return result;
}

nvrtcResult programCall(const char *name, nvrtcProgram handle, const std::function<Status<>(NvrtcProgram &)> &body)
{
    return nvrtcCall(name, [&]() -> Status<> { return body(*KP_TRY(nvrtcState().programs.find(handle))); });
}

enum class Product : std::uint8_t { Log, Ptx, Cubin };

// With its closing null. There is no cubin for a virtual architecture.
std::string productOf(const NvrtcProgram &compiled, Product product)
{
    const NvrtcOutput &output = compiled.output.value_or(NvrtcOutput());
    if (product == Product::Cubin && output.cubin.empty())
        return {};
    return (product == Product::Log ? output.log : output.ptx) + '\0';
}

nvrtcResult giveProductSize(const char *name, nvrtcProgram handle, Product product, std::size_t *size)
{
    return programCall(name, handle, [&](NvrtcProgram &found) { return give(size, productOf(found, product).size()); });
}

nvrtcResult giveProduct(const char *name, nvrtcProgram handle, Product product, char *to)
{
    return programCall(name, handle, [&](NvrtcProgram &found) -> Status<> {
        if (!to)
            return invalid("the pointer for its result is null");
        std::ranges::copy(productOf(found, product), to);
        return {};
    });
}

} // namespace

extern "C" {

const char *nvrtcGetErrorString(nvrtcResult result)
{
    const std::string_view name = magic_enum::enum_name(result);
    return name.empty() ? "NVRTC_ERROR unknown" : name.data();
}

nvrtcResult nvrtcVersion(int *major, int *minor)
{
    return nvrtcCall(__func__, [&]() -> Status<> {
        const CompilerInfo &info = KP_TRY(programsNvrtc())->info();
        KP_TRY(give(major, info.major));
        return give(minor, info.minor);
    });
}

nvrtcResult nvrtcGetNumSupportedArchs(int *count)
{
    return nvrtcCall(__func__,
                     [&]() -> Status<> { return give(count, KP_TRY(programsNvrtc())->info().architectures.size()); });
}

nvrtcResult nvrtcGetSupportedArchs(int *numbers)
{
    return nvrtcCall(__func__, [&]() -> Status<> {
        for (const std::string &name : KP_TRY(programsNvrtc())->info().architectures)
            KP_TRY(give(numbers++, std::stoi(name.substr(std::strlen("sm_")))));
        return {};
    });
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *handle, const char *text, const char *name, int headerCount,
                               const char *const *headers, const char *const *headerNames)
{
    return nvrtcCall(__func__, [&]() -> Status<> {
        if (!text || headerCount < 0 || (headerCount > 0 && (!headers || !headerNames)))
            return invalid("the source or its headers are null");
        NvrtcInput input{name && *name ? name : "default_program", text};
        for (int index = 0; index < headerCount; ++index)
            input.headers[headerNames[index]] = headers[index];
        return give(handle, nvrtcState().programs.add(std::make_shared<NvrtcProgram>(std::move(input))));
    });
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *handle)
{
    return nvrtcCall(__func__,
                     [&] { return nvrtcState().programs.remove(handle ? std::exchange(*handle, nullptr) : nullptr); });
}

nvrtcResult nvrtcAddNameExpression(nvrtcProgram handle, const char *const expression)
{
    return programCall(__func__, handle, [&](NvrtcProgram &found) -> Status<> {
        if (!expression)
            return invalid("the name is null");
        if (found.output)
            return refuseNvrtc(NVRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION, "the program is compiled already");
        found.input.nameExpressions.emplace_back(expression);
        return {};
    });
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram handle, int flagCount, const char *const *flags)
{
    return programCall(__func__, handle, [&](NvrtcProgram &found) -> Status<> {
        if (flagCount < 0 || (flagCount > 0 && !flags))
            return invalid("the options are null");
        found.input.flags = withLineInfo({flags, flags + flagCount});
        auto output = KP_TRY(programsNvrtc())->compile(found.input, {});
        if (!output)
            return refuseNvrtc(static_cast<nvrtcResult>(output.error().code), output.error().message);
        found.output = std::move(*output);
        if (const std::string &log = found.output->log; !found.output->compiled)
            return refuseNvrtc(log.starts_with("nvrtc: error") ? NVRTC_ERROR_INVALID_OPTION : NVRTC_ERROR_COMPILATION,
                               log.substr(0, log.find('\n')), "Print the log from nvrtcGetProgramLog() when it fails.");
        noteSourceOfPtx(found.output->ptx, found.input);
        return {};
    });
}

nvrtcResult nvrtcGetLoweredName(nvrtcProgram handle, const char *const expression, const char **symbol)
{
    return programCall(__func__, handle, [&](NvrtcProgram &found) -> Status<> {
        if (!found.output)
            return refuseNvrtc(NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION, "the program is not compiled yet");
        if (!expression || !found.output->symbols.contains(expression))
            return refuseNvrtc(NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID,
                               "nvrtcAddNameExpression() was not given that name");
        return give(symbol, found.output->symbols[expression].c_str());
    });
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram handle, std::size_t *size)
{
    return giveProductSize(__func__, handle, Product::Log, size);
}
nvrtcResult nvrtcGetProgramLog(nvrtcProgram handle, char *to)
{
    return giveProduct(__func__, handle, Product::Log, to);
}
nvrtcResult nvrtcGetPTXSize(nvrtcProgram handle, std::size_t *size)
{
    return giveProductSize(__func__, handle, Product::Ptx, size);
}
nvrtcResult nvrtcGetPTX(nvrtcProgram handle, char *to)
{
    return giveProduct(__func__, handle, Product::Ptx, to);
}
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram handle, std::size_t *size)
{
    return giveProductSize(__func__, handle, Product::Cubin, size);
}
nvrtcResult nvrtcGetCUBIN(nvrtcProgram handle, char *to)
{
    return giveProduct(__func__, handle, Product::Cubin, to);
}

} // extern "C"
} // namespace kernelpad::runtime
