#pragma once

#include <array>
#include <fmt/format.h>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

namespace kernelpad::test {

// The PTX of a random kernel k(in, out, n), which mixes uniform, affine and varying values, divergent branches and
// loops, barriers, calls, recursion, and accesses of every width, some of them faulty. It keeps many of its results in
// `out`.
class RandomKernel {
public:
    static constexpr unsigned inputBytes = 16384;
    static constexpr unsigned sharedBytes = 8192;
    static constexpr unsigned keptResults = 48; // of 8 bytes for each thread, after inputBytes to scribble on

    RandomKernel(unsigned seed, unsigned threadsInGrid, bool hasOneWarp)
        : m_random(seed)
        , m_threads(threadsInGrid)
        , m_hasOneWarp(hasOneWarp)
        , m_isCareless(seed % 4 == 0)
        , m_hasLocalArray(seed % 3 == 0)
        , m_cooperates(seed % 7 > 1)
        , m_callsLeft(seed % 11 < 3 ? std::optional(2U) : std::nullopt)
    {
        m_text = "ld.param.u64 %in, [in]; ld.param.u64 %out, [out];";
        m_text += m_callsLeft ? " mov.u32 result, level;" : "";
        m_text += m_cooperates ? " mov.u32 %tile, tile;\n" : "\n";
        for (const char *name : {"tid.x", "tid.y", "ctaid.x", "ntid.x", "ntid.y", "laneid"})
            define('r', fmt::format("mov.u32 @, %{};", name));
        define('r', "ld.param.u32 @, [n];");
        define('r', "mad.lo.u32 @, %r1, %r3, %r0;");
        define('r', "mul.lo.u32 @, %r3, %r4;");
        define('r', "mad.lo.u32 @, %r2, %r8, %r7;");
        m_text += "mul.wide.u32 %own, %r9, 8; add.u64 %own, %own, %out;\n";
        for (unsigned offset = 0; m_hasLocalArray && offset < 256; offset += 8)
            m_text += fmt::format("st.local.v2.u32 [frame+{}], {{%r9, %r0}};\n", offset);
        define('w', "cvt.s64.s32 @, %r9;");
        define('w', "cvt.u64.u32 @, %r2;");
        define('p', "setp.lt.s32 @, %r9, %r6;");
        define('p', "setp.eq.s32 @, %r2, 1;");
        for (const char *index : {"%r9", "%r2", "%r1"}) {
            m_text += fmt::format("and.b32 %index, {}, 1023; mad.wide.u32 %address, %index, 8, %in;\n", index);
            define('f', "ld.global.f32 @, [%address+4];");
            define('d', "ld.global.f64 @, [%address];");
        }
        m_fixed = m_visible;
        addStatements(60, 0);
        for (const auto &[type, names] : Names(m_visible))
            keep(type, oneOf(names));
    }

    std::string ptx() const
    {
        return fmt::format(
            ".version 8.0\n.target sm_90\n.address_size 64\n"
            ".func (.reg .b32 sum) walk(.reg .b64 from, .reg .b32 at) {{ .reg .b64 place; .reg .pred p; mov.b32 sum, "
            "5;\n"
            "STEP: mad.wide.u32 place, at, 4, from; setp.eq.u32 p, at, 6; @p ret; ld.global.u32 sum, [place];\n"
            "shr.u32 at, at, 3; setp.ne.u32 p, at, 0; @p bra STEP; ret; }}\n"
            ".func (.reg .b32 sum) count(.reg .b64 from, .reg .b32 at) {{ atom.global.add.u32 sum, [from], 1; ret; }}\n"
            "{4} {{\n"
            ".reg .b32 %r<{0}>, %count<{0}>, %tile, %index; .reg .b64 %w<{0}>, %in, %out, %own, %address;\n"
            ".reg .f32 %f<{0}>; .reg .f64 %d<{0}>; .reg .pred %p<{0}>, %again;\n"
            ".shared .align 16 .b8 tile[{1}]; {2}\n{3}ret;\n}}\n",
            m_names + 1, sharedBytes, m_hasLocalArray ? ".local .align 16 .b8 frame[256];" : "", m_text,
            m_callsLeft ? recursiveHead : kernelHead);
    }

private:
    using Names = std::map<char, std::vector<std::string>>; // by the letter of their type

    static constexpr const char *kernelHead = ".visible .entry k(.param .u64 in, .param .u64 out, .param .u32 n)";
    static constexpr const char *recursiveHead =
        ".visible .entry k(.param .u64 in, .param .u64 out, .param .u32 n) { .reg .b64 i, o; .reg .b32 c; "
        "ld.param.u64 i, [in]; ld.param.u64 o, [out]; ld.param.u32 c, [n]; call (c), body, (i, o, c, 1); ret; }\n"
        ".func (.reg .b32 result) body(.param .u64 in, .param .u64 out, .param .u32 n, .reg .b32 level)";

    unsigned below(std::size_t count) { return static_cast<unsigned>(m_random() % count); }
    std::string oneOf(const std::vector<std::string> &choices) { return choices[below(choices.size())]; }

    // @ is the result, ^ a guard's sign, $r a register of that type, #r also a constant, and <a|b> a choice.
    std::string expanded(std::string_view form, const std::string &result)
    {
        static const Names constants{
            {'r',
             {"0", "1", "2", "3", "4", "7", "16", "31", "33", "64", "-1", "-2", "-5", "2147483640", "-2147483648"}},
            {'w', {"0", "1", "4", "-8", "100", "4294967290", "9223372036854775800"}},
            {'f', {"0f00000000", "0f80000000", "0f3F800000", "0f4F000000", "0f00000123", "0fFFC00001"}},
            {'d', {"0d0000000000000000", "0d8000000000000000", "0d3FF8000000000000", "0d7FF0000000000000"}}};
        std::string text;
        for (std::size_t at = 0; at < form.size(); ++at) {
            if (form[at] == '$' || form[at] == '#') {
                const bool isConstant = form[at] == '#' && below(2) == 0;
                text += oneOf((isConstant ? constants : m_visible).at(form[++at]));
            } else if (form[at] == '<') {
                std::vector<std::string> choices(1);
                while (form[++at] != '>')
                    form[at] == '|' ? choices.emplace_back() : choices.back() += form[at];
                text += oneOf(choices);
            } else {
                text += form[at] == '@' ? result : std::string(1, form[at] == '^' ? '@' : form[at]);
            }
        }
        return text;
    }

    // Four volatile loads or atomics that see nothing new count as a spin, and the order of lanes is then not fixed.
    bool mayPoll() { return !m_isInLoop && !m_callsLeft && ++m_polls < 4; }

    std::string newName(char type) { return fmt::format("%{}{}", type, m_names++); }

    void keep(char type, std::string name)
    {
        if (!m_stores)
            return;
        if (type == 'p')
            m_text += fmt::format("selp.u32 %index, 1, 2, {};\n", std::exchange(name, "%index"));
        m_text += fmt::format("st.global.b{} [%own+{}], {};\n", type == 'w' || type == 'd' ? 64 : 32,
                              inputBytes + m_kept++ % keptResults * 8 * m_threads, name);
    }

    void define(char type, std::string_view form)
    {
        const std::size_t first = m_fixed.empty() ? m_visible[type].size() : m_fixed[type].size();
        const bool isAgain = m_visible[type].size() > first && below(4) == 0;
        const std::string name =
            isAgain ? m_visible[type][first + below(m_visible[type].size() - first)] : newName(type);
        if (isAgain && !form.starts_with('{') && below(4) == 0)
            m_text += expanded("<@|@!>$p ", "");
        m_text += expanded(form, name) + "\n";
        if (!isAgain)
            m_visible[type].push_back(name);
        if (!m_fixed.empty() && below(3) != 0)
            keep(type, name);
    }

    void addArithmetic()
    {
        static const std::vector<std::string> forms{
            "r<add|sub|mul.lo>.s32 @, $r, #r;",
            "r<add|sub>.s32 @, #r, $r;",
            "rmad.lo.s32 @, $r, #r, $r;",
            "r<mul.hi|div|rem|min|max|shr>.<s|u>32 @, $r, #r;",
            "r<and|or|xor|shl>.b32 @, $r, #r;",
            "r<neg.s32|abs.s32|not.b32|mov.b32|popc.b32|cvt.s32.s8|cvt.u32.u16> @, $r;",
            "r<clz.b32|brev.b32|bfind.u32|bfind.shiftamt.u32> @, $r;",
            "rpopc.b64 @, $w;",
            "rprmt.b32 @, $r, $r, <0x3210|0x7531|0x0426|0x9140|%r0>;",
            "rbfi.b32 @, $r, $r, <0|8|20>, <1|12>;",
            "wbfi.b64 @, $w, $w, <0|30|32>, <5|32>;",
            "wcvt.<s64.s8|u64.u16|s64.s16> @, $r;",
            "w<mul.hi|div|rem>.<s|u>64 @, $w, #w;",
            "wabs.s64 @, $w;",
            "r{ .reg .b32 a; and.b32 a, $r, <7|255|4095>; call (@), walk, (%in, a); }",
            ("r{ .reg .b32 a; .reg .b64 f, g; and.b32 a, $r, 255; mov.u64 f, walk; mov.u64 g, count; "
             "selp.b64 f, f, g, $p; either: .callprototype (.reg .b32 _) _ (.reg .b64 _, .reg .b32 _); "
             "call (@), f, (%out, a), either; }"),
            "r{ .reg .b32 a; and.b32 a, $r, 8191; call (@), walk, (%in, a); }",
            "rcvt.<rzi|rni>.s32.f64 @, $d;",
            "r{ .reg .b16 h; cvt.rn.f16.f32 h, $f; cvt.u32.u16 @, h; }",
            "f{ .reg .b16 h; cvt.u16.u32 h, $r; cvt.<f32.f16|f32.bf16|rn.f32.s16|rn.f32.u16> @, h; }",
            "f{ .reg .pred c; setp.<lt|geu>.f32 c, $f, #f; selp.f32 @, #f, $f, c; }",
            ("f{ .reg .f32 x; mul.f32 x, $f, <0f3F800000|0f42FC0000|0fC2FC0000>; <ex2.approx|ex2.approx.ftz>.f32 @, x; "
             "}"),
            "fmov.b32 @, $r;",
            "dmov.b64 @, $w;",
            "fcopysign.f32 @, $f, $f;",
            "dcopysign.f64 @, $d, $d;",
            "dcvt.rn.f64.<s|u>64 @, $w;",
            "rselp.b32 @, #r, #r, $p;",
            "r{ .reg .pred c; setp.<ne.u32|lt.s32|ge.u32> c, $r, #r; selp.b32 @, #r, $r, c; }",
            "d{ .reg .pred c; setp.<lt|geu>.f64 c, $d, #d; selp.f64 @, #d, $d, c; }",
            "r{ .reg .b16 a, b; mov.b32 {a, b}, $r; <min|max|div|rem>.<s|u>16 a, a, b; mov.b32 @, {b, a}; }",
            "r{ .reg .b32 low; mov.b64 {low, @}, $w; }",
            "rbfe.<s|u>32 @, $r, <0|3|24>, <1|8>;",
            "wmov.b64 @, {$r, $r};",
            "rcvt.u32.u64 @, $w;",
            "rcvt.<rzi|rni>.<s|u>32.f32 @, $f;",
            "rshfl.sync.<down|bfly|idx>.b32 @, $r, #r, <31|31|6175>, -1;",
            "rshfl.sync.up.b32 @, $r, #r, <0|4096>, -1;",
            "r{ activemask.b32 %index; vote.sync.ballot.b32 @, $p, %index; }",
            "w<add.s64|sub.s64|mul.lo.s64|and.b64|or.b64|xor.b64|min.s64|max.u64> @, $w, #w;",
            "wmad.lo.s64 @, $w, #w, $w;",
            "w<shl.b64|shr.u64|shr.s64> @, $w, #r;",
            "w<neg.s64|not.b64|mov.b64> @, $w;",
            "wmul.wide.<s|u>32 @, $r, #r;",
            "w<cvt.s64.s32|cvt.u64.u32> @, $r;",
            "wselp.b64 @, #w, $w, $p;",
            "f<add|sub|mul|div.rn|min|max|add.rz|mul.ftz|div.full>.f32 @, $f, #f;",
            "ffma.<rn|rn|rm|rn.ftz.sat>.f32 @, $f, #f, #f;",
            "f<abs|neg|mov|sqrt.rn|rcp.rn|rsqrt.approx|ex2.approx.ftz|rcp.approx.ftz|cvt.sat.f32>.f32 @, $f;",
            "fcvt.<rni|rzi|rmi|rpi>.f32.f32 @, $f;",
            "fcvt.rn.f32.<s|u>32 @, $r;",
            "fcvt.<rn|rz>.f32.f64 @, $d;",
            "fselp.f32 @, $f, #f, $p;",
            "d<add|sub|mul|div.rn|min|max|add.rp>.f64 @, $d, #d;",
            "dfma.rn.f64 @, $d, #d, $d;",
            "d<abs|neg|mov|sqrt.rn|rcp.rn|cvt.rmi.f64>.f64 @, $d;",
            "dcvt.f64.f32 @, $f;",
            "dcvt.rn.f64.<s|u>32 @, $r;",
            "psetp.<eq|ne|lt|le|gt|ge>.<s|u>32 @, $r, #r;",
            "psetp.<eq|ne|lt|le|gt|ge>.<s|u>32 @, $r, #r;",
            "psetp.<eq|ne|lt|le|gt|ge>.<s|u>64 @, $w, #w;",
            "psetp.<eq|ne|lt|ge|num|equ|leu|nan>.f32 @, $f, #f;",
            "psetp.<eq|ne|le|gt|neu|geu>.f64 @, $d, #d;",
            "p<and|or|xor>.pred @, $p, $p;",
            "pnot.pred @, $p;",
        };
        const std::string form = oneOf(forms);
        if (m_isCareless || !(form.contains("8191") || (m_depth != 0 && form.contains("shfl"))))
            define(form[0], form.substr(1));
    }

    void addAccess()
    {
        // Of 4 and of 8 bytes, with ? for the address.
        static const std::array<std::vector<std::string>, 2> updates{
            {{"<add|min|max|inc|dec>.u32 @, ?, #r;", "<min|max>.s32 @, ?, #r;", "<and|or|xor|exch>.b32 @, ?, #r;",
              "add.f32 @, ?, #f;", "add.f32 @, ?, $r;", "cas.b32 @, ?, 0, $r;"},
             {"<add.u64|min.s64|max.u64|xor.b64|exch.b64> @, ?, #w;", "add.f64 @, ?, #d;", "cas.b64 @, ?, 0, $w;"}}};
        const unsigned bytes = 1U << below(4);
        const unsigned count = below(3) != 0 ? 1 : bytes == 8 ? 2 : 2U << below(2);
        const unsigned width = bytes * count;
        const unsigned scale = m_isCareless && below(8) == 0 ? 6 : width * (below(3) != 0 ? 1 : 1 + below(3));
        const char *shared = m_cooperates ? ".shared" : ".global";
        const std::string space =
            oneOf({".global", ".global", "", shared, shared, m_hasLocalArray ? ".local" : shared});
        const bool isLocal = space == ".local";
        const bool stores = (m_stores || isLocal) && below(2) == 0;
        const std::string index = newName('r');
        m_text += expanded(isLocal ? (m_isCareless ? "and.b32 @, $r, 15;" : "and.b32 @, $r, 1;")
                               : m_isCareless && below(4) == 0 ? "mov.b32 @, $r;"
                               : below(3) == 0                 ? "and.b32 @, $r, 127;"
                               : below(6) == 0                 ? "sub.s32 @, 130, %r7;"
                                                               : "add.s32 @, <%r0|%r1|%r2|%r5|%r7>, <0|1|5>;",
                           index);
        const std::string address = newName(space == ".shared" ? 'r' : 'w');
        const char *base = isLocal ? "%address" : stores || below(2) == 0 ? "%out" : "%in";
        if (isLocal)
            m_text += "mov.u64 %address, frame;";
        if (space == ".shared")
            m_text += fmt::format("mad.lo.u32 {}, {}, {}, %tile;\n", address, index, scale);
        else
            m_text += fmt::format("mad.wide.{}32 {}, {}, {}, {};\n", "su"[below(2)], address, index, scale, base);
        if (below(4) == 0) // a second write keeps the address in a register of its own
            m_text += expanded(
                fmt::format("<@|@!>$p add.s{0} {1}, {1}, {2};\n", space == ".shared" ? 32 : 64, address, width), "");

        const char type = bytes == 8 ? 'w' : 'r';
        std::vector<std::string> loaded;
        const unsigned order = below(4); // 0 and 1 are as in an unrolled loop, upward and downward
        for (unsigned left = order < 2 && width == 4 ? 5 : 1 + below(3); left > 0; --left) {
            const unsigned place = order == 0 ? (5 - left) % 4 : order == 1 ? left % 4 : below(4);
            const int offset = static_cast<int>(width) * (static_cast<int>(place) - (m_isCareless ? 1 : 0));
            const std::string form = fmt::format("{}{}.{}{}", space, count == 1 ? "" : fmt::format(".v{}", count),
                                                 "su"[below(2)], 8 * bytes);
            const bool isStore = stores && below(4) != 0;
            std::vector<std::string> names;
            std::string list;
            for (unsigned element = 0; element < count; ++element) {
                names.push_back(isStore ? oneOf(m_visible[type]) : newName(type));
                list += (element == 0 ? "" : ", ") + names.back();
            }
            const std::string values = count == 1 ? list : "{" + list + "}";
            if (isStore) {
                m_text += fmt::format("st{} [{}+{}], {};\n", form, address, offset, values);
            } else if (stores && width >= 4 && count == 1 && !isLocal && below(2) == 0) {
                const std::string update =
                    !mayPoll() ? fmt::format("add.u{} @, ?, 3;", 8 * width) : oneOf(updates[width / 8]);
                const std::size_t at = update.find('?');
                define(type,
                       fmt::format("atom{}.{}[{}+{}]{}", space, update.substr(0, at), address, offset,
                                   update.substr(at + 1)));
            } else {
                m_text +=
                    fmt::format("ld{}{} {}, [{}+{}];\n", !isLocal && below(9) == 0 && mayPoll() ? ".volatile" : "",
                                form, values, address, offset);
                m_visible[type].push_back(oneOf(names));
                loaded.push_back(oneOf(names));
            }
        }
        for (const std::string &name : loaded)
            keep(type, name);
    }

    // Each lane works through a chunk, which may overlap the next lane's or its own source, or leave the array.
    void addChunkLoop(unsigned label)
    {
        // For one element, at offset ?.
        static const std::vector<std::string> works{
            "ld.global.u32 v, [from+?]; mad.lo.u32 h, h, 3, v; st.global.u32 [to+?], h;",
            ("ld.global.u32 v, [from+?]; ld.global.u32 u, [to+?]; <add.f32|min.s32|div.u32> v, v, u; "
             "st.global.u32 [to+?], v;"),
            ("ld.global.u32 v, [from+?]; setp.lt.s32 c, v, $r; selp.b32 u, v, #r, c; st.global.u32 [to+?], u; "
             "st.global.u32 [from+?], h;"),
            "st.global.u32 [to+?], <7|h>;",
            "ld.global.u32 v, [from+?]; <add.s32|sub.s32|min.s32|max.u32|and.b32|or.b32|xor.b32> h, h, v;",
            "ld.global.u32 v, [from+?]; <add.s32|sub.s32|max.s32|min.u32> h, v, h; st.global.u32 [%out+<4|600>], h;",
            "ld.global.u32 v, [from+?]; mad.lo.u32 h, v, #r, h; <add.s32|xor.b32> h, h, v; st.global.u32 [to+?], v;"};
        const std::string work = expanded(oneOf(works), "");
        const unsigned elements = 1U << below(3);
        std::string body;
        for (unsigned element = 0; element < elements; ++element)
            for (const char character : work)
                body += character == '?' ? std::to_string(4 * element) : std::string(1, character);
        const std::string advance = fmt::format("<{0}|{0}|{0}|{0}|{0}|0|-{0}|20>", 4 * elements);
        define(
            'r',
            fmt::format(
                "{{ .reg .b32 i, end, h, u, v; .reg .b64 from, to; .reg .pred c; and.b32 end, $r, <0|0|3>; "
                "add.u32 end, end, {3}; mad.wide.u32 to, %r5, <384|480|480|496>, %out; add.u64 to, to, <512|512|{4}>; "
                "mad.wide.u32 from, %r5, <0|480|480>, {5}; add.u64 from, from, <512|516|508|8192>; mov.b32 i, 0; "
                "mov.b32 h, $r; CHUNK{0}: {1} add.u64 from, from, {2}; add.u64 to, to, {2}; add.u32 i, i, 1; "
                "setp.<lt.s32|lt.u32|ne.u32> c, i, end; ^c bra CHUNK{0}; add.u32 @, h, <i|end>; }}",
                label, body, advance, 112 / elements,
                m_isCareless ? inputBytes + keptResults * 8 * m_threads - 160 : 512,
                work.contains("[from+?], h") ? "%out" : "<%in|%out>"));
    }

    void addScope(unsigned statements, unsigned depth)
    {
        const Names outer = m_visible;
        addStatements(statements, depth + 1);
        m_visible = outer;
        m_depth = depth;
    }

    void addStatements(unsigned count, unsigned depth)
    {
        for (m_depth = depth; count > 0; --count) {
            const unsigned choice = below(depth < 3 ? 40 : 36);
            const unsigned label = m_names++;
            if (choice < 1 + 3 * depth && m_callsLeft.value_or(0) != 0 && !m_isInLoop) {
                --*m_callsLeft;
                define('r',
                       fmt::format("{{ .reg .b32 l; .reg .pred c; setp.eq.u32 c, level, 0; sub.u32 l, level, 1; "
                                   "^c bra BOTTOM{0}; call (l), body, (%in, %out, $r, l); BOTTOM{0}: mov.b32 @, l; "
                                   "add.u32 result, l, $r; }}",
                                   label));
            } else if (choice == 25 && m_hasOneWarp && !m_isInLoop) {
                addChunkLoop(label);
            } else if (choice < 26) {
                addArithmetic();
            } else if (choice < 34) {
                addAccess();
            } else if (choice < 36 && !m_cooperates) {
                m_text += depth != 0 ? expanded("<@|@!>$p ret;\n", "") : "";
            } else if (choice == 34) {
                m_text += depth == 0 || m_isCareless ? "bar.sync 0;\n" : "";
            } else if (choice == 35) {
                m_text += depth == 0 ? "bar.sync 0;\n" : below(3) == 0 ? expanded("<@|@!>$p ret;\n", "") : "";
            } else if (choice < 38) {
                m_text += expanded(fmt::format("<@|@!>$p bra ELSE{};\n", label), "");
                addScope(below(8), depth);
                m_text += fmt::format("bra END{0};\nELSE{0}:\n", label);
                addScope(below(2) * below(8), depth);
                m_text += fmt::format("END{}:\n", label);
            } else {
                // A loop that stores nothing may run one lane after another.
                const bool stored = std::exchange(m_stores, m_stores && below(2) == 0);
                const bool wasInLoop = std::exchange(m_isInLoop, true);
                // Long loops would make warps pause, and their order is then not fixed.
                const bool isShort = depth >= 2 || (m_callsLeft && !m_hasOneWarp);
                m_text += expanded(fmt::format("and.b32 %count{0}, $r, {1};\nLOOP{0}:\n", label, isShort ? 1 : 3), "");
                addScope(below(6), depth);
                if (below(2) == 0)
                    m_text += expanded(fmt::format("<@|@!>$p bra {}{};\n", oneOf({"END", "NEXT"}), label), "");
                addScope(below(4), depth);
                m_text += fmt::format("NEXT{0}: sub.s32 %count{0}, %count{0}, 1; setp.ge.s32 %again, %count{0}, 0;\n"
                                      "@%again bra LOOP{0};\nEND{0}:\n",
                                      label);
                m_stores = stored;
                m_isInLoop = wasInLoop;
            }
        }
    }

    std::mt19937 m_random;
    unsigned m_threads;
    bool m_hasOneWarp; // so that long loops cannot change the order of warps
    bool m_isCareless; // it may leave its arrays, and its barriers and shuffles may diverge
    bool m_hasLocalArray;
    bool m_cooperates; // through shared memory and barriers
    std::optional<unsigned> m_callsLeft; // if all the work is in a function that calls itself
    bool m_isInLoop = false;
    bool m_stores = true;
    std::string m_text;
    Names m_visible;
    Names m_fixed; // which are never written again
    unsigned m_polls = 0;
    unsigned m_names = 0;
    unsigned m_kept = 0;
    unsigned m_depth = 0;
};

} // namespace kernelpad::test
