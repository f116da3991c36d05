#pragma once

#include "engine/data/DataFile.h"
#include "engine/data/files/InputFile.h"

namespace kernelpad {

// The formats behind DataFile.h. Their messages continue "NAME: ".

Result<ArrayDescription> describeNpy(const InputFile &file, const std::optional<Type> &type);
Result<LoadedArray> readNpy(const InputFile &file, const ArrayDescription &wanted, const Job &job);
Result<> writeNpy(const std::filesystem::path &path, const HostArray &array, const Job &job);

Result<ArrayDescription> describeImage(const InputFile &file, const std::optional<Type> &type);
Result<LoadedArray> readImage(const InputFile &file, const ArrayDescription &wanted);
Result<> writeImage(const std::filesystem::path &path, const HostArray &array);

} // namespace kernelpad
