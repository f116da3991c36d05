#include "engine/program/build/HostAdvice.h"

#include "engine/base/Text.h"
#include "engine/compiler/Names.h"
#include "engine/source/Preprocessor.h"
#include "engine/source/Tokens.h"

#include <algorithm>

namespace kernelpad::program {
namespace {

using source::matchesPattern;
using Captures = std::vector<std::string>;
using TextPair = std::pair<std::string_view, std::string_view>;

// {} stands for the first *.
constexpr TextPair nvccsWords[]{
    {"'*' was not declared in this scope*", "identifier \"{}\" is undefined"},
    {"'*' does not name a type*", "identifier \"{}\" is undefined"},
    {"'*' has not been declared*", "identifier \"{}\" is undefined"},
    {"unknown type name '*'*", "identifier \"{}\" is undefined"},
    {"'*' undeclared *", "identifier \"{}\" is undefined"},
    {"implicit declaration of function '*'*", "identifier \"{}\" is undefined"},
    {"'*' is not a member of 'std'*", "namespace \"std\" has no member \"{}\""},
    {"'*' in namespace 'std' does not name *", "namespace \"std\" has no member \"{}\""},
    {"expected ';' *", "expected a \";\""},
    {"expected ',' or ';' *", "expected a \";\""},
    {"expected ')' *", "expected a \")\""},
    {"expected '}' *", "expected a \"}\""},
    {"too few arguments to function *", "too few arguments in function call"},
    {"too many arguments to function *", "too many arguments in function call"},
    {"no matching function for call to '*(*", "no instance of overloaded function \"{}\" matches the argument list"},
    {"invalid conversion from 'void*' to '*'*", "a value of type \"void *\" cannot be used"},
    {"assignment of read-only *", "expression must be a modifiable lvalue"},
    {"lvalue required as *", "expression must be a modifiable lvalue"},
};

// Where a whole program needs other words than a kernel with tables does.
constexpr std::pair<std::string_view, std::string_view> programExplanations[]{
    {"cannot open source file *",
     "It is not beside the source, elsewhere in the source's repository, or among the toolkit's headers. Check the "
     "name's spelling and capitals, or add its folder to the include paths. A build reads only the program's own "
     "folders."},
    {"a __global__ function call must be configured",
     "A kernel is started with its grid and block between <<< and >>>: kernel<<<blocks, threads>>>(arguments)."},
    {"*function call cannot be configured",
     "Only a function that is marked __global__ can be launched with <<<blocks, threads>>>."},
    {"calling a __device__ function(*) from a __host__ function*",
     "A __device__ function exists only on the GPU. Mark it __host__ __device__ to call it from both sides."},
    {"calling a __host__ function(\"*rand*\")*",
     "The C library's generator does not exist on the GPU. Draw the numbers on the host and copy them over, or keep a "
     "curandState in each thread (#include <curand_kernel.h>)."},
    {"calling a __host__ function(*",
     "This function is compiled only for the CPU. A kernel can call __device__ functions, CUDA's own mathematics and "
     "printf."},
    {"a __device__ variable * cannot be directly * in a host function",
     "It lives in the GPU's memory. The host reaches it with cudaMemcpyToSymbol and cudaMemcpyFromSymbol."},
    {"a __constant__ variable * cannot be directly * in a host function",
     "It lives in the GPU's memory. The host reaches it with cudaMemcpyToSymbol and cudaMemcpyFromSymbol."},
    {"namespace \"std\" has no member *", "Its standard header is not included, or it needs a newer C++ standard."},
    {"identifier \"cuda*\" is undefined", "CUDA's runtime has no such name. Check its spelling and capitals."},
    {"name followed by \"::\" must be a class or namespace name", "The header that declares it is not included."},
    {"no instance of overloaded function \"cudaMalloc*",
     "It takes the address of the pointer that is to get the memory, and a size in bytes: cudaMalloc(&d_a, bytes)."},
    {"no suitable conversion function from \"*std::vector<*\" to \"*void *\" exists",
     "Pass its elements, as in v.data()."},
    {"a value of type \"void *\" cannot be*", "Unlike C, C++ needs a cast here, as in (float *)malloc(bytes)."},
    {"expected a \">>>\"", "A launch has three brackets on each side: kernel<<<blocks, threads>>>(arguments)."},
};

// Those of C need no std::.
constexpr TextPair namesOfHeaders[]{
    {"stdio.h",
     "printf fprintf sprintf snprintf scanf fscanf sscanf puts fopen fclose fread fwrite fgets FILE stdin stdout "
     "stderr"},
    {"stdlib.h", "rand srand RAND_MAX malloc calloc free exit atoi atof qsort EXIT_FAILURE EXIT_SUCCESS"},
    {"string.h", "memcpy memset memcmp strlen strcmp strcpy"},
    {"math.h", "sqrt sqrtf fabs fabsf pow exp ceil floor M_PI"},
    {"assert.h", "assert"},
    {"float.h", "FLT_MAX FLT_MIN FLT_EPSILON DBL_MAX"},
    {"limits.h", "INT_MAX INT_MIN UINT_MAX"},
    {"stdint.h", "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t"},
    {"time.h", "time clock CLOCKS_PER_SEC"},
    {"sys/time.h", "gettimeofday"},
    {"algorithm", "sort fill generate max_element min_element equal reverse"},
    {"array", "array"},
    {"chrono", "chrono"},
    {"fstream", "ifstream ofstream"},
    {"iomanip", "setw setprecision"},
    {"iostream", "cout cerr cin endl"},
    {"limits", "numeric_limits"},
    {"map", "map"},
    {"memory", "unique_ptr shared_ptr make_unique make_shared"},
    {"numeric", "accumulate iota"},
    {"random", "mt19937 random_device uniform_real_distribution uniform_int_distribution normal_distribution"},
    {"sstream", "stringstream istringstream ostringstream"},
    {"stdexcept", "runtime_error"},
    {"string", "string to_string stoi"},
    {"thread", "thread"},
    {"vector", "vector"},
};

constexpr TextPair namesOfThrustHeaders[]{
    {"thrust/copy.h", "copy copy_n copy_if"},
    {"thrust/count.h", "count count_if"},
    {"thrust/device_ptr.h", "device_ptr device_pointer_cast"},
    {"thrust/device_vector.h", "device_vector"},
    {"thrust/execution_policy.h", "device host seq"},
    {"thrust/extrema.h", "min_element max_element minmax_element"},
    {"thrust/fill.h", "fill fill_n"},
    {"thrust/for_each.h", "for_each for_each_n"},
    {"thrust/gather.h", "gather"},
    {"thrust/generate.h", "generate"},
    {"thrust/host_vector.h", "host_vector"},
    {"thrust/inner_product.h", "inner_product"},
    {"thrust/iterator/constant_iterator.h", "constant_iterator make_constant_iterator"},
    {"thrust/iterator/counting_iterator.h", "counting_iterator make_counting_iterator"},
    {"thrust/iterator/zip_iterator.h", "zip_iterator make_zip_iterator"},
    {"thrust/random.h", "default_random_engine uniform_real_distribution uniform_int_distribution"},
    {"thrust/reduce.h", "reduce reduce_by_key"},
    {"thrust/remove.h", "remove remove_if"},
    {"thrust/scan.h", "inclusive_scan exclusive_scan inclusive_scan_by_key exclusive_scan_by_key"},
    {"thrust/scatter.h", "scatter"},
    {"thrust/sequence.h", "sequence"},
    {"thrust/sort.h", "sort sort_by_key stable_sort stable_sort_by_key is_sorted"},
    {"thrust/transform.h", "transform"},
    {"thrust/transform_reduce.h", "transform_reduce"},
    {"thrust/unique.h", "unique unique_by_key"},
};

void adviseHeader(Diagnostic &diagnostic, std::span<const TextPair> headers, const std::string &name, bool isQualified,
                  std::string_view text)
{
    const auto row = std::ranges::find_if(
        headers, [&](const TextPair &each) { return std::ranges::contains(split(each.second, ' '), name); });
    if (row == headers.end())
        return;
    const bool isOfC = row->first.ends_with(".h") && !row->first.starts_with("thrust/");
    const std::string header = isOfC && isQualified ? "c" + replaced(row->first, ".h", "") : std::string(row->first);
    const std::string line = fmt::format("#include <{}>", header);
    const bool needsPrefix = !isOfC && !isQualified && !text.contains("using namespace std");
    diagnostic.explanation = fmt::format("It needs {}{}.", line, needsPrefix ? ", and is spelled std::" + name : "");
    // A notebook's first line, or a byte order mark, has to stay first.
    const int first = text.starts_with("%%") || withoutByteOrderMark(text) != text ? 2 : 1;
    Fix fix{text.contains(line) ? "Add std::" : "Add " + line + (needsPrefix ? " and std::" : "")};
    if (!text.contains(line))
        fix.edits.push_back({{diagnostic.location.file, first, 1}, 0, line + (text.contains("\r\n") ? "\r\n" : "\n")});
    if (needsPrefix)
        fix.edits.push_back({diagnostic.location, 0, "std::"});
    diagnostic.fixes.clear();
    if (!fix.edits.empty() && diagnostic.location.line >= first)
        diagnostic.fixes.push_back(std::move(fix));
}

// Inserts text before the only token of the diagnostic's line that is wanted.
template <class IsWanted>
void addInsertion(Diagnostic &diagnostic, std::string_view text, const std::string &inserted, IsWanted isWanted)
{
    const std::vector<std::string_view> lines = split(text, '\n');
    if (diagnostic.location.line < 1 || diagnostic.location.line > std::ssize(lines))
        return;
    const std::vector<source::Token> tokens = source::tokenize(lines[diagnostic.location.line - 1]);
    std::vector<TextEdit> edits;
    for (std::size_t index = 0; index < tokens.size(); ++index)
        if (isWanted(tokens, index))
            edits.push_back(
                {{diagnostic.location.file, diagnostic.location.line, static_cast<int>(tokens[index].begin) + 1},
                 0,
                 inserted});
    if (edits.size() == 1)
        diagnostic.fixes.push_back({fmt::format("Add {}", trimmed(inserted)), std::move(edits)});
}

std::string_view unqualified(std::string_view name)
{
    return baseName(name.substr(0, name.find_first_of("([")));
}

} // namespace

std::string inNvccsWords(std::string_view message)
{
    for (const auto &[pattern, words] : nvccsWords)
        if (Captures captures; matchesPattern(pattern, message, &captures))
            return replaced(words, "{}", captures[0]);
    return {};
}

void addHostAdvice(Diagnostic &diagnostic, std::string_view text)
{
    const std::string message = diagnostic.message;
    const auto *known = std::ranges::find_if(
        programExplanations, [&](const TextPair &entry) { return matchesPattern(entry.first, message); });
    if (known != std::end(programExplanations) && diagnostic.fixes.empty())
        diagnostic.explanation = known->second;
    using source::tokenAt;
    if (Captures name; matchesPattern("identifier \"*\" is undefined", message, &name)) {
        adviseHeader(diagnostic, namesOfHeaders, name[0], false, text);
    } else if (matchesPattern("namespace \"std\" has no member \"*\"", message, &name)) {
        adviseHeader(diagnostic, namesOfHeaders, name[0], true, text);
    } else if (matchesPattern("namespace \"thrust\" has no member \"*\"", message, &name)) {
        adviseHeader(diagnostic, namesOfThrustHeaders, name[0], true, text);
    } else if (const std::size_t type = message.rfind("entity of type \"");
               message.starts_with("a value of type \"void *\"") && type != std::string::npos) {
        addInsertion(
            diagnostic, text, fmt::format("({})", split(std::string_view(message).substr(type), '"')[1]),
            [](source::Tokens tokens, std::size_t at) { return tokens[at].isOneOf({"malloc", "calloc", "realloc"}); });
    } else if (message.starts_with("no instance of overloaded function \"cudaMalloc") && message.contains(" *, ")
               && !message.contains("**")) {
        addInsertion(diagnostic, text, "&", [](source::Tokens tokens, std::size_t at) {
            return tokenAt(tokens, at - 2).text.starts_with("cudaMalloc") && tokens[at].isIdentifier()
                && tokenAt(tokens, at + 1) == ",";
        });
    }
}

void explainUndefined(Diagnostic &diagnostic, std::string_view name, const std::map<std::string, std::string> &texts)
{
    const bool isFunction = name.contains('(');
    const auto inC = std::ranges::find_if(texts, [&](const auto &file) {
        return file.first.ends_with(".c") && mentions(file.second, unqualified(name));
    });
    if (name.starts_with("vtable for "))
        diagnostic.explanation =
            "A virtual function of this class is declared, but no source defines it. Give each a body, or = 0.";
    else if (isFunction && inC != texts.end())
        diagnostic.explanation = fmt::format(
            "{} is compiled as C, whose names differ from those of C++. Declare the function extern \"C\" here.",
            std::filesystem::path(inC->first).filename().string());
    else if (name.substr(0, name.find('(')).contains('<'))
        diagnostic.explanation = "A template's definition must be visible where it is used. Move it to the header, or "
                                 "instantiate it for these arguments in its own source.";
    else if (!isFunction && name.contains("::"))
        diagnostic.explanation =
            "A static member is only declared in its class. Define it once outside, or mark it static inline.";
    else
        diagnostic.explanation =
            "It is declared, but no source defines it with this name and these parameters. Compare the declaration "
            "with the definition, or add the file that holds it to the program's sources.";
}

void explainDefinedTwice(Diagnostic &diagnostic, std::string_view name, const std::map<std::string, std::string> &texts)
{
    diagnostic.explanation =
        "Two sources define it, or a header that both include does. Mark it inline or static there.";
    const auto isHeader = [](const std::filesystem::path &path) { return path.extension().string().contains('h'); };
    // The linker knows no line for a variable, whose first mention is its definition.
    for (const auto &[path, text] : texts) {
        const std::vector<source::Token> tokens = source::tokenize(text);
        const auto first = std::ranges::find(tokens, unqualified(name), &source::Token::text);
        if (!name.contains('(') && first != tokens.end() && (diagnostic.location.line == 0 || isHeader(path)))
            diagnostic.location = source::SourceFile{path, text}.locate(first->begin);
    }
    if (const auto file = texts.find(diagnostic.location.file); file != texts.end() && isHeader(file->first))
        addInsertion(diagnostic, file->second, "inline ", [&](source::Tokens tokens, std::size_t at) {
            return at == 0 && tokens[0].isIdentifier()
                && !tokens[0].isOneOf({"template", "extern", "__global__", unqualified(name)})
                && source::containsToken(tokens, {unqualified(name)});
        });
}

} // namespace kernelpad::program
