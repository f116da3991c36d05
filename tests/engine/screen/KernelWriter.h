#pragma once

#include <fmt/format.h>
#include <random>

namespace kernelpad::test {

// Most of its kernels are correct, and the others have any mistake that the search knows.
class KernelWriter {
public:
    static constexpr std::string_view prelude = R"(
struct Pair { char tag; int values[2]; long long wide; };
__device__ void exchange(int &a, int &b) { int t = a; a = b; b = t; }
__device__ Pair made(int a, int b) { Pair p; p.tag = a; p.values[0] = a; p.values[1] = b; p.wide = 1ll * a * b; return p; }
__device__ int limited(int a, int b) { if (a < 0) return -b; for (int i = 0; i < 3; ++i) if (a == i) return i; return b; }
__device__ void put(int *__restrict__ to, const int *from) { *to = *from + 1; }
)";

    std::string kernel(int number)
    {
        return fmt::format(R"(extern "C" __global__ void k{}(const int *in, int *out, int *data) {{
    __shared__ int tile[8][8];
    const int t = threadIdx.x, g = blockIdx.x * 64 + t;
    int a = in[g], b = t - 7, c = 3, late, small[4] = {{1, 2, 3, 4}}, part[3];
    Pair p = made(a, b);
    part[0] = part[1] = a;
    if (a & 1) late = b;
    tile[t / 8][t % 8] = a;
    __syncthreads();
    {}
    out[g] = a + b + c + small[0] + small[3] + p.tag + p.values[1] + int(p.wide >> 20);
}}
)",
                           number, statements(0, 6));
    }

private:
    std::string pick(std::initializer_list<std::string> choices)
    {
        return choices.begin()[m_random() % choices.size()];
    }
    bool isRare() { return m_random() % 14 == 0; }
    std::string variable() { return pick({"a", "b", "c", "p.values[1]", "small[3]"}); }

    std::string value(int depth = 0)
    {
        if (depth == 2)
            return pick({variable(), variable(), "t", "g", "5", "-3", "p.tag", "int(p.wide)"});
        const std::string x = value(depth + 1);
        const std::string y = value(depth + 1);
        const std::string divisor = pick({"1", "2", "3", "7", "16", "641", "-5", "2147483647"});
        switch (m_random() % 12) {
        case 0: return fmt::format("({} {} {})", x, pick({"/", "%"}), divisor);
        case 1: return fmt::format("int(unsigned({}) {} {}u)", x, pick({"/", "%"}), divisor);
        case 2: return fmt::format("({} / ({} {}))", x, y, isRare() ? "& 1" : "& 6 | 1");
        case 3: return fmt::format("({} < {} && {} ? {} : 9)", x, y, variable(), y);
        case 4: return fmt::format("small[{} & {}]", x, isRare() ? 7 : 3);
        case 5: return fmt::format("tile[{} & 3][({} & 3) + {}]", x, y, isRare() ? 5 : 4);
        case 6: return fmt::format("limited({}, {})", x, y);
        case 7: return fmt::format("(({})({}) >> 3)", pick({"short", "unsigned char", "signed char"}), x);
        case 8:
            return isRare() ? pick({"late", "part[t % 3]", "out[g]"}) : pick({"(in[g] & 1 ? late : 0)", "part[t & 1]"});
        default: return fmt::format("({} {} {})", x, pick({"+", "-", "*", "^", "|"}), y);
        }
    }

    std::string statement(int depth)
    {
        const std::string counter = fmt::format("i{}", depth);
        switch (m_random() % (depth == 2 ? 7 : depth == 1 ? 10 : 13)) {
        case 0: return fmt::format("exchange({}, {});", variable(), variable());
        case 1: return fmt::format("p = made({}, {});", value(1), value(1));
        case 2: return fmt::format("data[{}] += {};", isRare() ? "g + t % 2" : "g", value());
        case 3: return fmt::format("put(&c, &{});", isRare() ? "c" : "a");
        case 7:
            return fmt::format("if ({} > 2) {{ {} }} else {{ {} }}", value(1), statements(depth + 1, 2), statement(2));
        case 8:
        case 9:
            return fmt::format("for (int {0} = 0; {0} < {1}; ++{0}) {{ small[{0}] += {2}; if ({3} == 5) {4}; {5} }}",
                               counter, pick({"4", "2", "(t & 3)"}), value(1), variable(), pick({"break", "continue"}),
                               statements(depth + 1, 2));
        case 10: return fmt::format("a += __shfl_down_sync({}, {}, 1);", "~0u", value(1));
        case 11: return fmt::format("{} tile[t % 8][t / 8] = b; __syncthreads();", isRare() ? "" : "__syncthreads();");
        case 12:
            return fmt::format("if ({}) {{ c += data[g]; __syncthreads(); }}", isRare() ? "t < 32" : "blockIdx.x < 9");
        default: return fmt::format("{} = {};", variable(), value());
        }
    }

    std::string statements(int depth, int count)
    {
        std::string text;
        while (count-- > 0)
            text += statement(depth) + "\n    ";
        return text;
    }

    std::mt19937 m_random{1};
};

} // namespace kernelpad::test
