#include "engine/base/Text.h"
#include "engine/compiler/Compiler.h"
#include "engine/data/Comparison.h"
#include "engine/data/Declaration.h"
#include "engine/data/Reduction.h"
#include "engine/data/Statistics.h"
#include "engine/data/Unwritten.h"
#include "tests/support/Arrays.h"

#include <fmt/format.h>
#include <limits>

using namespace kernelpad;
using namespace kernelpad::test;

class DataTest : public QObject {
    Q_OBJECT
private slots:
    void knowsTypesByTheirSpellings()
    {
        QCOMPARE(typeNamed("long unsigned int").scalar, Scalar::U64);
        QCOMPARE(typeNamed("unsigned").name, "unsigned int");
        QCOMPARE(typeNamed("std::int16_t").scalar, Scalar::I16);
        QCOMPARE(typeNamed("float3").alignment, 4U);
        QCOMPARE(typeNamed("double4").alignment, 16U);
        QCOMPARE(typeNamed("__half2").size, 4U);
        for (const char *wrong : {"short long", "long double", "float5", "signed unsigned", ""})
            QVERIFY2(!builtinType(wrong), wrong);
        QCOMPARE(arrayOf(arrayOf(typeNamed("int"), 3), 2).name, "int[2][3]");
        QCOMPARE(formatIndex({4, 5, 6}, 67), "[2][1][1]");
        QCOMPARE(elementCount({1ULL << 40, 1ULL << 40}), UINT64_MAX);
    }

    void everySmallFloatReadsBackFromItsText()
    {
        for (const Scalar scalar : {Scalar::F16, Scalar::BF16, Scalar::E4M3, Scalar::E5M2}) {
            for (std::uint32_t bits = 0; bits < 1U << (8 * sizeOf(scalar)); ++bits) {
                const std::string text = formatScalar(scalar, reinterpret_cast<const std::byte *>(&bits));
                std::uint32_t again = 0;
                must(parseScalar(scalar, text, reinterpret_cast<std::byte *>(&again)));
                QVERIFY2(again == bits || text == "nan", text.c_str());
            }
        }
    }

    void formatsScalars()
    {
        const auto text = [](const char *type, const char *number, Notation notation = Notation::Decimal) {
            std::array<std::byte, 8> bytes{};
            must(parseScalar(typeNamed(type).scalar, number, bytes.data()));
            return formatScalar(typeNamed(type).scalar, bytes.data(), notation);
        };
        QCOMPARE(text("half", "0.1"), "0.1");
        QCOMPARE(text("float", "0.1f"), "0.1");
        QCOMPARE(text("float", "7.038531e-26"), "7.038531e-26");
        QCOMPARE(text("uint64_t", "0xFFFFFFFFFFFFFFFF"), "18446744073709551615");
        QCOMPARE(text("int64_t", "-9223372036854775808"), "-9223372036854775808");
        QCOMPARE(text("bool", "TRUE"), "true");
        QCOMPARE(text("short", "-2", Notation::Hexadecimal), "0xFFFE");
        QCOMPARE(text("half", "-1.5", Notation::Bits), "1 01111 1000000000");
    }

    void refusesWhatDoesNotFit()
    {
        std::array<std::byte, 8> bytes{};
        QCOMPARE(messageOf(parseScalar(Scalar::U8, "256", bytes.data())),
                 "256 does not fit in unsigned char, which holds 0 to 255.");
        KP_VERIFY_CONTAINS(messageOf(parseScalar(Scalar::I32, "1.5", bytes.data())), "not a whole number");
        KP_VERIFY_CONTAINS(messageOf(parseScalar(Scalar::F16, "70000", bytes.data())), "up to 65504");
        KP_VERIFY_CONTAINS(messageOf(parseScalar(Scalar::F32, "1.5x", bytes.data())), "not a number");
    }

    void laysOutStructs()
    {
        const std::vector<FieldToPlace> fields{
            {"flag", typeNamed("char")}, {"value", typeNamed("double")}, {"id", arrayOf(typeNamed("short"), 3)}};
        const Type type = must(layOutStruct("Item", fields));
        QCOMPARE(type.size, 24U);
        QVERIFY((paddingOf(type) == std::vector<ByteRange>{{1, 7}, {22, 2}}));
        QCOMPARE(smallerOrder(fields)->size, 16U);
        QCOMPARE(leavesOf(type).back().path, "id[2]");
        QCOMPARE(
            declareAlone(must(layOutStruct(
                "Wide", std::array{FieldToPlace{"a", typeNamed("int")}, FieldToPlace{"b", typeNamed("int"), 8}}, 32))),
            "struct alignas(32) Wide {\n    int a;\n    alignas(8) int b;\n};\n");
        const Type other = structOf("Item", {{"value", typeNamed("double")}, {"flag", typeNamed("char")}});
        QCOMPARE(*layoutDifference(type, other),
                 "field flag is char at offset 0 in the table, but char at offset 8 in the source");
        KP_VERIFY_CONTAINS(
            messageOf(layOutStruct("Huge", std::array{FieldToPlace{"a", arrayOf(typeNamed("int"), UINT64_MAX)}})),
            "limit");
    }

    void declarationsHaveTheOriginalsLayout_data()
    {
        QTest::addColumn<QString>("source");
        QTest::newRow("nested")
            << "struct In { char c; double d[2][3]; }; struct T { short s; In in[2]; float3 v; alignas(16) bool b; };";
        QTest::newRow("union") << "union T { int i; float f; unsigned char bytes[7]; };";
        QTest::newRow("anonymous")
            << "struct T { char tag; union { double d; struct { int low, high; }; }; char end; };";
        QTest::newRow("packed") << "#pragma pack(push, 1)\nstruct T { char c; int i; double d; };\n#pragma pack(pop)";
        QTest::newRow("pointers") << "struct T { T *next; const float *data; int (*rows)[4]; void *any; };";
        QTest::newRow("template") << "namespace n { template <class A, int N> struct P { A a[N]; char c; }; }\nenum "
                                     "class E : short { A, B = -2 };"
                                     "struct Base { char b; }; struct T : Base { n::P<float, 2> p; E e; };";
    }

    void declarationsHaveTheOriginalsLayout()
    {
        QFETCH(QString, source);
        const Compiler compiler = must(Compiler::load());
        const auto reflect = [&](const std::string &code, const std::string &name) {
            const auto program = must(
                compiler.compile({.source = {code + "\n__global__ void k(" + name + " *) {}\n"}, .assemble = false}));
            if (!program->compiled)
                throw std::runtime_error(code + program->log);
            return program->kernels.at(0).parameters.at(0).type.inner.at(0);
        };
        const auto outline = [](const Type &type) {
            std::set<std::string> leaves{std::to_string(type.size)};
            for (const Leaf &leaf : leavesOf(type))
                if (!leaf.path.contains("kp_filler") && !leaf.path.contains("padding")
                    && !leaf.path.contains("before_"))
                    leaves.insert(fmt::format("{}@{}:{}", leaf.path, leaf.offset, scalarType(leaf.scalar).name));
            return fmt::format("{}", leaves);
        };
        const Type original = reflect(source.toStdString(), "T");
        ExactDeclarations exact;
        const std::string spelling = exact.spell(original);
        QCOMPARE(outline(reflect(exact.text(), spelling)), outline(original));
        QCOMPARE(outline(reflect(declareReadably(original), "T")), outline(original));
    }

    void comparesWithinTolerance()
    {
        const HostArray want = arrayWith<float>("float", {1, 100, NAN, INFINITY, 0, -0.0F, 5});
        const HostArray got = arrayWith<float>("float", {std::nextafter(1.0F, 2.0F), 101, NAN, INFINITY, 0.5, 0, 5});
        const Comparison exact = must(compare(got, want, {}));
        QCOMPARE(exact.mismatches, 3U);
        QCOMPARE(exact.first[1].got, "101");
        QCOMPARE(exact.worstAbsolute, 1.0);
        QCOMPARE(exact.worstRelative, 0.01);
        QCOMPARE(must(compare(got, want, {.relative = 0.01})).first.at(0).index, 4U);
        QCOMPARE(must(compare(got, want, {.relative = 0.01, .absolute = 0.5})).mismatches, 0U);

        const float tiny = std::numeric_limits<float>::denorm_min();
        QCOMPARE(must(compare(arrayWith<float>("float", {tiny}), arrayWith<float>("float", {-tiny}), {})).worstUlps,
                 2U);
        QCOMPARE(must(compare(arrayWith<float>("float", {1, NAN}), arrayWith<float>("float", {INFINITY, 1}), {1, 1}))
                     .mismatches,
                 2U);
        QCOMPARE(must(compare(arrayWith<std::int64_t>("long", {INT64_MAX}),
                              arrayWith<std::int64_t>("long", {INT64_MAX - 1}), {}))
                     .worstUlps,
                 1U);
    }

    void comparesStructsWithoutTheirPadding()
    {
        const Type type = structOf("Item", {{"grade", typeNamed("char")}, {"id", typeNamed("int")}});
        const HostArray got{type, {2}, arrayWith<int>("int", {0x7701, 5, 0x0002, 6}).data};
        const HostArray want{type, {2}, arrayWith<int>("int", {0x0001, 5, 0x0002, 7}).data};
        const Comparison comparison = must(compare(got, want, {}));
        QCOMPARE(comparison.mismatches, 1U);
        QCOMPARE(comparison.first[0].field, "id");
        QCOMPARE(must(markChanged(got, want)).firstFrom(0), 1U);
    }

    void findsMarks()
    {
        std::vector<int> values(1000);
        const HostArray before = arrayWith("int", values);
        values[63] = values[64] = values[999] = static_cast<int>(0xA5A5A5A5);
        for (const Marks &marks : {must(markChanged(arrayWith("int", values), before)),
                                   must(markMismatches(arrayWith("int", values), before, {})),
                                   must(markUnwritten(arrayWith("int", values), std::byte{0xA5}))}) {
            QCOMPARE(marks.count(), 3U);
            QCOMPARE(marks.countIn(64, 999), 1U);
            QCOMPARE(marks.firstFrom(65), 999U);
            QCOMPARE(marks.lastBefore(64), 63U);
        }
    }

    void aPixelThatEqualsTheFillerIsNotUnwritten()
    {
        std::vector<std::uint8_t> pixels(1000, 7);
        pixels[10] = pixels[998] = pixels[999] = 0xA5;
        const Marks marks = must(markUnwritten(arrayWith("unsigned char", pixels), std::byte{0xA5}));
        QCOMPARE(marks.count(), 2U);
        QVERIFY(!marks.contains(10));
    }

    void summarises()
    {
        std::vector<float> values(5000, 2);
        values[1500] = -8;
        values[4999] = 12;
        values[3] = NAN;
        values[4] = INFINITY;
        values[2100] = 1e9;
        Marks skipped(values.size());
        skipped.add(2100);
        const HostArray array = arrayWith("float", values);
        const Leaf leaf = leavesOf(array.type)[0];
        const Statistics statistics = must(statisticsOf(array, leaf, skipped));
        QCOMPARE(std::tie(statistics.minimum, statistics.minimumAt, statistics.maximum, statistics.maximumAt),
                 std::tuple(-8.0, 1500UL, 12.0, 4999UL));
        QCOMPARE(std::tie(statistics.mean, statistics.finite, statistics.nans, statistics.infinities),
                 std::tuple(2.0, 4997UL, 1UL, 1UL));
        QCOMPARE(must(histogramOf(array, leaf, statistics, 4, skipped)).counts,
                 (std::vector<std::uint64_t>{1, 0, 4995, 1}));

        Bins bins(3, 2000);
        must(bins.add(array, leaf, {0, 1, 5000}, skipped));
        QCOMPARE(std::tie(bins[0].minimum, bins[0].notFinite, bins[1].maximum, bins[1].finite, bins[2].maximum),
                 std::tuple(-8.0, 2UL, 2.0, 1999UL, 12.0));
    }
};

QTEST_GUILESS_MAIN(DataTest)
#include "tst_data.moc"
