#pragma once

#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

namespace kernelpad {

std::string_view version();

// The folder that holds bin/, lib/ and share/, found from the engine library's path.
std::filesystem::path installationRoot();
// Examples, lessons, syntax definitions and icons.
std::filesystem::path resourceFolder();
// Created on demand below the user's cache folder.
std::filesystem::path cacheFolder(std::string_view purpose);
// Below the user's data folder. It need not exist.
std::filesystem::path dataFolder(std::string_view purpose);
// The name in each absolute folder of PATH, in their order. They need not exist.
std::vector<std::filesystem::path> placesOnPath(std::string_view name);
// Where a CUDA toolkit may be, best first. KERNELPAD_CUDA_PATH, when set, leaves only the fetched one beside it.
std::vector<std::filesystem::path> toolkitRoots();

// What this process may use: the machine's memory, or its control group's limit.
std::uint64_t machineMemoryBytes();

// A file of resources/embedded/, compiled into the library so that a worker needs nothing beside it.
struct EmbeddedFile {
    std::string_view name;
    std::string_view contents;
};
std::span<const EmbeddedFile> embeddedFiles();
std::string_view embeddedFile(std::string_view name);

} // namespace kernelpad
