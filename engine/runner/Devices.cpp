#include "engine/runner/Devices.h"

#include "engine/base/Fail.h"
#include "engine/base/Text.h"
#include "engine/cpu/CpuDevice.h"
#include "engine/gpu/Gpu.h"

#include <charconv>

namespace kernelpad {

Result<DeviceChoice> parseDeviceChoice(std::string_view text)
{
    const std::string name = lowercase(trimmed(text));
    if (name == "cpu" || name == "gpu")
        return DeviceChoice{name == "cpu" ? DeviceKind::Cpu : DeviceKind::Gpu};
    if (constexpr std::string_view prefix = "gpu:"; name.starts_with(prefix)) {
        int ordinal = 0;
        const char *end = name.data() + name.size();
        if (const auto read = std::from_chars(name.data() + prefix.size(), end, ordinal);
            read.ec == std::errc() && read.ptr == end && ordinal >= 0)
            return DeviceChoice{DeviceKind::Gpu, ordinal};
    }
    return fail("\"{}\" is not a device; use cpu, gpu or gpu:N.", text);
}

std::vector<DeviceInfo> listDevices()
{
    auto devices = listGpus().value_or(std::vector<DeviceInfo>());
    devices.push_back(cpuDeviceInfo());
    return devices;
}

Result<DeviceInfo> findDevice(DeviceChoice choice)
{
    if (!choice.kind)
        return listDevices().front();
    if (choice.kind == DeviceKind::Cpu)
        return cpuDeviceInfo();
    const auto gpus = KP_TRY(within("There is no GPU to run on", listGpus()));
    if (choice.ordinal < 0 || choice.ordinal >= std::ssize(gpus))
        return fail("There is no GPU {}: this machine has {}, numbered from 0.", choice.ordinal,
                    counted(gpus.size(), "GPU"));
    return gpus[choice.ordinal];
}

Result<std::unique_ptr<Device>> openDevice(DeviceChoice choice)
{
    const DeviceInfo info = KP_TRY(findDevice(choice));
    if (info.kind == DeviceKind::Cpu)
        return openCpuDevice();
    return KP_TRY(openGpu(info.ordinal));
}

} // namespace kernelpad
