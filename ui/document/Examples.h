#pragma once

#include <QString>
#include <filesystem>
#include <vector>

namespace kernelpad::ui {

struct Example {
    QString topic;
    QString title;
    std::filesystem::path file;
};

// In the order of resources/examples/topics.json.
std::vector<Example> bundledExamples();
// By its folder's name: "vector-add".
std::filesystem::path exampleFile(const std::string &name);

// Whether a path lies among Kernelpad's own files, which are never written, or among its examples.
bool isBundled(const std::filesystem::path &path);
bool isExample(const std::filesystem::path &path);

} // namespace kernelpad::ui
