#include "engine/base/Files.h"
#include "engine/base/Text.h"
#include "engine/data/Cells.h"
#include "tests/support/DataFiles.h"

#include <random>
#include <rapidcheck.h>

using namespace kernelpad;
using namespace kernelpad::test;
using namespace std::string_literals;

namespace {

Type pointType()
{
    return structOf("Point", {{"id", typeNamed("short")}, {"mass", typeNamed("double")}, {"pos", typeNamed("float2")}});
}

Type arbitraryType(int depth)
{
    const int choice = *rc::gen::inRange(0, depth == 0 ? 1 : 4);
    if (choice < 2)
        return typeNamed(*rc::gen::elementOf(builtinTypeNames()));
    std::vector<FieldToPlace> fields;
    for (int count = *rc::gen::inRange(1, 4); count > 0; --count) {
        const Type type = arbitraryType(depth - 1);
        fields.push_back({fmt::format("f{}", "abc"[fields.size()]),
                          *rc::gen::arbitrary<bool>() ? type : arrayOf(type, *rc::gen::inRange(1, 4))});
    }
    return structOf("Record", fields);
}

HostArray arbitraryArray(const Type &type, const Shape &shape)
{
    std::vector<std::byte> bytes(elementCount(shape) * type.size);
    std::mt19937 random(*rc::gen::arbitrary<unsigned>());
    std::ranges::generate(bytes, [&] { return static_cast<std::byte>(random()); });
    for (const Leaf &leaf : leavesOf(type))
        for (std::uint64_t at = leaf.offset; at < bytes.size() && leaf.scalar == Scalar::Bool; at += type.size)
            bytes[at] &= std::byte{1};
    return {type, shape, SharedBytes::from(std::move(bytes))};
}

std::uint64_t arbitraryExtent(std::uint64_t least, std::uint64_t limit)
{
    return *rc::gen::resize(100, rc::gen::inRange(least, limit));
}

} // namespace

class DataFilesTest : public QObject {
    Q_OBJECT
    Scratch m_folder;

    std::string read(const char *name, const Type &type, const Shape &shape)
    {
        return outcomeOf(readDataFile(m_folder.path(name), {type, shape}));
    }

private slots:
    void arraysSurviveEveryExactFormat_data()
    {
        QTest::addColumn<QString>("name");
        for (const char *name : {"a.npy", "a.npz", "a.csv", "a.tsv", "a.bin"})
            QTest::newRow(name) << name;
    }

    void arraysSurviveEveryExactFormat()
    {
        QFETCH(QString, name);
        const auto path = m_folder.path(name.toStdString());
        QVERIFY(rc::check([&] {
            Shape shape(arbitraryExtent(1, 5));
            std::ranges::generate(shape, [] { return arbitraryExtent(*rc::gen::inRange(0, 20) == 19 ? 0 : 1, 5); });
            const HostArray array = arbitraryArray(arbitraryType(2), shape);
            must(writeDataFile(path, array));
            RC_ASSERT(outcomeOf(readDataFile(path, {array.type, shape})) == numbersOf(array));
        }));
    }

    void picturesSurviveLosslessFormats()
    {
        QVERIFY(rc::check([&] {
            const std::string name = *rc::gen::element("a.png"s, "a.ppm"s, "a.pgm"s);
            const std::uint64_t channels = name == "a.png" ? arbitraryExtent(1, 5) : name == "a.ppm" ? 3 : 1;
            const std::string family = *rc::gen::element("uchar"s, "ushort"s);
            const std::uint64_t height = arbitraryExtent(5, 12);
            const std::uint64_t width = arbitraryExtent(5, 12);
            const std::uint64_t form = arbitraryExtent(0, channels >= 3 ? 3 : 2);
            const HostArray array = form == 0
                ? arbitraryArray(typeNamed(family + std::to_string(channels)), {height, width})
                : arbitraryArray(typeNamed(family),
                                 form == 1 ? Shape{height, width, channels} : Shape{channels, height, width});
            must(writeDataFile(m_folder.path(name), array));
            RC_ASSERT(read(name.c_str(), array.type, array.shape) == numbersOf(array));
        }));
    }

    void smoothPicturesSurviveJpegClosely()
    {
        QVERIFY(rc::check([&] {
            const Shape shape{arbitraryExtent(5, 20), arbitraryExtent(5, 20), 3};
            const std::uint64_t base = arbitraryExtent(0, 100);
            std::vector<std::uint8_t> pixels;
            for (std::uint64_t i = 0; i < elementCount(shape); ++i)
                pixels.push_back(base + i % 3 * 40 + i / 3 % shape[1] + 2 * (i / 3 / shape[1]));
            const HostArray array = arrayWith("uchar", pixels, shape);
            must(writeDataFile(m_folder.path("a.jpg"), array));
            const HostArray again = must(readDataFile(m_folder.path("a.jpg"), {array.type, shape})).array;
            for (std::size_t i = 0; i < pixels.size(); ++i)
                RC_ASSERT(std::abs(std::to_integer<int>(*again.element(i)) - pixels[i]) <= 4);
        }));
    }

    void numPyReadsWhatWeWrite()
    {
        must(writeDataFile(m_folder.path("vectors.npy"), arrayWith<float>("float2", {1, 2, 3, 4})));
        must(writeDataFile(m_folder.path("bfloat.npy"), arrayWith<std::uint16_t>("nv_bfloat16", {0x3FC0})));
        must(writeDataFile(m_folder.path("empty.npy"), arrayWith<int>("int", {}, {0, 3})));
        must(writeDataFile(m_folder.path("matrix.csv"), arrayWith<float>("float", {1, 2.5, NAN, -4}, {2, 2})));
        const Type nested = structOf(
            "Outer",
            {{"tag", typeNamed("bool")}, {"points", arrayOf(pointType(), 1)}, {"gain", typeNamed("nv_bfloat16")}});
        must(writeDataFile(m_folder.path("records.npy"), must(parseCells("1,7,0.5,2,3,1.5", nested)).array));
        QCOMPARE(runNumPy(m_folder, R"(
for name in ["vectors", "bfloat", "empty"]:
    a = np.load(name + ".npy")
    print(a.dtype, a.shape, a.tolist())
r = np.load("records.npy")
print(r.dtype.names, r["tag"][0], r["points"]["mass"][0, 0], r["points"]["pos"].tolist(), r["gain"][0])
print(np.loadtxt("matrix.csv", delimiter=",").tolist()))"),
                 "float32 (2, 2) [[1.0, 2.0], [3.0, 4.0]]\nfloat32 (1,) [1.5]\nint32 (0, 3) []\n"
                 "('tag', 'points', 'gain') True 0.5 [[[2.0, 3.0]]] 1.5\n[[1.0, 2.5], [nan, -4.0]]\n");
    }

    void weReadWhatNumPyWrites()
    {
        QCOMPARE(runNumPy(m_folder, R"(
a = np.arange(12).reshape(2, 3, 2)
np.save("fortran.npy", np.asfortranarray(a.astype(">f4")))
for v in (2, 3):
    np.lib.format.write_array(open(f"v{v}.npy", "wb"), a.astype("u1"), version=(v, 0))
np.save("aligned.npy", np.array([("a", (1, 2), 0.5, 7)], np.dtype([("name", "U3"), ("pos", ">f4", (2,)), ("mass", "f8"), ("id", "i1")], align=True)))
np.save("lacking.npy", np.zeros(1, [("id", "i2")]))
np.save("doubles.npy", [0.1, 300.5])
np.save("complex.npy", np.array([1 + 2j], "c8"))
np.save("scalar.npy", np.float32(3))
np.save("objects.npy", np.array([{}], object))
np.savetxt("saved.txt", [[1, 2], [3, 4]], header="x y")
np.save("wide.npy", np.zeros((2, 3), "f4")))"),
                 "");
        const Type real = typeNamed("float");
        for (const char *name : {"fortran.npy", "v2.npy", "v3.npy"})
            QCOMPARE(read(name, real, {2, 3, 2}), "0 1 2 3 4 5 6 7 8 9 10 11");
        QCOMPARE(must(describeDataFile(m_folder.path("fortran.npy"))).type.name, "float");
        QCOMPARE(must(describeDataFile(m_folder.path("fortran.npy"), typeNamed("float2"))).shape, (Shape{2, 3}));
        QCOMPARE(read("aligned.npy", pointType(), {1}), "7 0.5 1 2");
        QCOMPARE(read("lacking.npy", pointType(), {1}), "lacking.npy: it has no field mass, which Point needs.");
        QCOMPARE(
            read("doubles.npy", typeNamed("uchar"), {2}),
            "0 255 | doubles.npy: 2 values changed in converting double to unsigned char: [1] was 300.5 and is 255.");
        QCOMPARE(read("complex.npy", typeNamed("float2"), {1}), "1 2");
        QCOMPARE(must(describeDataFile(m_folder.path("scalar.npy"))).shape, Shape{1});
        KP_VERIFY_CONTAINS(read("objects.npy", real, {1}), "pickled");
        QCOMPARE(read("saved.txt", typeNamed("int2"), {2}), "1 2 3 4");
        KP_VERIFY_CONTAINS(read("wide.npy", real, {3, 2}), "not transposed");
        KP_VERIFY_CONTAINS(read("wide.npy", real, {7}), "it holds 6 numbers (2 × 3 of float), and the buffer needs 7");
    }

    void numPysFieldNamesBecomeIdentifiers()
    {
        QCOMPARE(
            runNumPy(
                m_folder,
                R"(np.save("names.npy", np.ones(1, [("=1+1", "i4"), ("a b", "i4"), ("a_b", "i4"), ("2", "i4")])))"),
            "");
        const auto file = m_folder.path("names.npy");
        const HostArray array = must(readDataFile(file, must(describeDataFile(file)))).array;
        QCOMPARE(must(formatCells(array, ',')), "_1_1,a_b,a_b_2,_2\n1,1,1,1\n");
    }

    void refusesLyingHeaders()
    {
        const auto npy = [&](const std::string &header) {
            m_folder.write("bad.npy", "\x93NUMPY\x01\0"s + static_cast<char>(header.size()) + '\0' + header + "data");
            return messageOf(describeDataFile(m_folder.path("bad.npy")));
        };
        KP_VERIFY_CONTAINS(npy("{'descr': '<f4', 'fortran_order': False, 'shape': (1000000000000,)}"), "cut short");
        KP_VERIFY_CONTAINS(npy("{'descr': '<f4', 'fortran_order': False, 'shape': (4294967296, 4294967296)}"),
                           "cut short");
        KP_VERIFY_CONTAINS(npy("{'descr': '<f4', 'fortran_order': False, 'shape': (-1,)}"), "impossible shape");
        KP_VERIFY_CONTAINS(npy("{'descr': " + std::string(100, '[')), "malformed at byte");
        m_folder.write("bad.pgm", "P5 60000 60000 255 abc");
        KP_VERIFY_CONTAINS(read("bad.pgm", typeNamed("uchar"), {60000, 60000}), "promises 60000 × 60000 pixels");
    }

    void damagedFilesGiveErrorsAndNothingWorse()
    {
        const HostArray picture = arrayWith("uchar", std::vector<std::uint8_t>(8 * 8 * 3, 9), {8, 8, 3});
        for (const char *name : {"a.npy", "a.png", "a.jpg", "a.ppm", "a.csv"}) {
            must(writeDataFile(m_folder.path(name), picture));
            const std::string whole = must(readFile(m_folder.path(name)));
            m_folder.write(name, whole.substr(0, whole.size() * 2 / 3));
            KP_VERIFY_CONTAINS(read(name, picture.type, picture.shape), name + ": "s);
            for (std::size_t at = 0; at < std::min<std::size_t>(whole.size(), 200); ++at) {
                std::string damaged = whole;
                damaged[at] = "\xFF\0009("[at % 4];
                m_folder.write(name, damaged);
                const auto loaded = readDataFile(m_folder.path(name), {picture.type, picture.shape});
                QVERIFY(loaded ? loaded->array.count() == picture.count() : loaded.error().message.starts_with(name));
            }
        }
    }

    void picturesTakeTheBuffersLayout()
    {
        m_folder.write("two.ppm", "P3\n# red and blue\n2 1\n255\n255 0 0  0 0 255\n");
        QCOMPARE(read("two.ppm", typeNamed("uchar"), {1, 2}), "76 29");
        QCOMPARE(read("two.ppm", typeNamed("uchar4"), {2}), "255 0 0 255 0 0 255 255");
        QCOMPARE(read("two.ppm", typeNamed("float"), {1, 2, 3}), "1 0 0 0 0 1");
        QCOMPARE(read("two.ppm", typeNamed("int"), {3, 1, 2}), "255 0 0 0 0 255");
        const Type byte = typeNamed("uchar");
        QCOMPARE(read("two.ppm", structOf("Bgr", {{"b", byte}, {"g", byte}, {"r", byte}}), {1, 2}), "0 0 255 255 0 0");
        KP_VERIFY_CONTAINS(read("two.ppm", byte, {5, 5}), "2 pixels wide and 1 high");
    }

    void photographsAreTurnedUpright()
    {
        std::vector<std::uint8_t> leftIsWhite(8 * 16);
        for (std::size_t i = 0; i < leftIsWhite.size(); ++i)
            leftIsWhite[i] = i % 16 < 8 ? 255 : 0;
        must(writeDataFile(m_folder.path("a.jpg"), arrayWith("uchar", leftIsWhite, {8, 16})));
        const std::string turnClockwise = "\xFF\xE1\0\x22"
                                          "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"s;
        m_folder.write("a.jpg", must(readFile(m_folder.path("a.jpg"))).insert(2, turnClockwise));
        const HostArray upright =
            must(readDataFile(m_folder.path("a.jpg"), must(describeDataFile(m_folder.path("a.jpg"))))).array;
        QCOMPARE(upright.shape, (Shape{16, 8}));
        QVERIFY(*upright.element(7) > std::byte{250} && *upright.element(15 * 8) < std::byte{5});
    }

    void tablesAsPeopleSaveThem_data()
    {
        QTest::addColumn<QByteArray>("text");
        const auto row = [](const char *name, const std::string &text) {
            QTest::newRow(name) << QByteArray::fromStdString(text);
        };
        row("plain", "1.5,-2\n0.25,1000\n");
        row("no last line end", "1.5,-2\n0.25,1000");
        row("Excel in Germany", "\xEF\xBB\xBFleft;right\r\n1,5;-2\r\n0,25;1.000\r\n;\r\n");
        row("old Mac", "1.5,-2\r0.25,1000\r");
        row("tabs and decimal commas", "1,5\t-2\n0,25\t1 000\n");
        row("aligned", "  1.50    -2\n  0.25  1e3\n");
        row("titles", "Results; run 7\nExported,25/12/2026\n\na,b\n(m),(s)\n1.5,-2\n\n0.25,1000\n");
        row("quoted", "\"a, b\",\"c\"\"\"\n\"1.5\",\"-2\"\n\"0.25\",\"1,000\"\n");
        row("quoted decimal commas", "\"1,5\",-2\n\"0,25\",1000\n");
        row("pandas", ",0,1\n0,1.5,-2\n1,0.25,1000\n");
        row("empty columns", ",,\n,1.5,-2,\n,0.25,1000,\n");
        row("sep line", "sep=|\n1.5|-2\n0.25|+1000\n");
        row("comments", "# a b\n1.5, −2\n# more\n0.25, 1000\n");
        row("UTF-16", "\xFF\xFE" + std::string(reinterpret_cast<const char *>(u"1.5\t-2\r\n0.25\t1000"), 34));
    }

    void tablesAsPeopleSaveThem()
    {
        QFETCH(QByteArray, text);
        QCOMPARE(outcomeOf(parseCells(text.toStdString(), typeNamed("float"), Shape{2, 2})), "1.5 -2 0.25 1000");
        const HostArray guessed = must(parseCells(text.toStdString(), std::nullopt)).array;
        QCOMPARE(guessed.type.name + " " + formatShape(guessed.shape), "float 2 × 2");
    }

    void aLargeFileIsDescribedAfreshWhenItChanges()
    {
        for (const std::uint64_t rows : {50'000, 50'000, 50'001}) {
            const auto file = m_folder.write("long.csv", replaced(std::string(rows, '7'), "7", "7\n"));
            QCOMPARE(must(describeDataFile(file)).shape, Shape{rows});
        }
    }

    void headersNameFields()
    {
        QCOMPARE(outcomeOf(parseCells("Name,Pos Y,pos_x,MASS (kg),id\nann,2,1,0.5,7\nbob,4,3,1.5,8\n", pointType())),
                 "7 0.5 1 2 8 1.5 3 4");
        KP_VERIFY_CONTAINS(outcomeOf(parseCells("id,weight,pos.x,pos.y\n1,2,3,4\n", pointType())),
                           "no column for the field mass");
        QCOMPARE(outcomeOf(parseCells("7\t0.5\t1\t2", pointType())), "7 0.5 1 2");
    }

    void noRowComesOrGoesInSilence_data()
    {
        QTest::addColumn<QString>("text");
        QTest::addColumn<int>("count"); // of the buffer; 0 for one with no shape
        QTest::addColumn<QString>("outcome");
        QTest::newRow("missing first, no header") << "NA,NA\n1,2\n" << 0 << "line 1, column 1: \"NA\"";
        QTest::newRow("missing first, labelled") << "name,v\nann,\nbob,2\ncy,3\n"
                                                 << 0 << "line 2, column 2 (v): the cell is empty";
        QTest::newRow("mistyped first") << "1O.5\n2\n" << 0 << "line 1, column 1: \"1O.5\"";
        QTest::newRow("names with digits") << "1h,2h\n5,7\n" << 0 << "5 7 | line 1 (2h)";
        QTest::newRow("a unit in the first row") << "12.5ms\n6\n7\n" << 0 << "6 7 | line 1 (12.5ms)";
        QTest::newRow("a label of two words") << "New York 1 2\nParis 3 4\nRome 5 6\n" << 0 << "line 1 has 4 cells";
        QTest::newRow("German #N/A") << "1\n2\n#NV\n4\n" << 0 << "line 3, column 1: \"#NV\"";
        QTest::newRow("a narrow column") << "1\t2\n#####\t3\n4\t5\n" << 0 << "line 2 starts with #";
        QTest::newRow("a first label with #") << "k,v\n#1,5\nb,7\nc,9\n" << 0 << "line 2 starts with #";
        QTest::newRow("an empty corner") << ",10,20\na,1,2\nb,4,5\n" << 0 << "line 1 is unlike";
        QTest::newRow("doses") << "dose,10,20\na,1.5,2.5\n" << 2 << "1.5 2.5 | line 1 is unlike";
        QTest::newRow("total first") << "k,v\nTotal,3\na,1\nb,2\n" << 0 << "line 2 is labelled";
        QTest::newRow("total at the right") << "v,k\n1,a\n2,b\n3,Total\n" << 0 << "line 4 is labelled";
        QTest::newRow("sums by another name") << "a,1,2\nb,3,4\nYht.,4,6\n" << 0 << "1 2 3 4 4 6 | line 3 holds";
        QTest::newRow("its size first") << "3\n7\n8\n9\n" << 0 << "3 7 8 9 | line 1 may state the size";
        QTest::newRow("R's write.table") << "\"a\" \"b\"\n\"1\" 5 7\n\"2\" 6 8\n" << 0 << "5 7 6 8";
        QTest::newRow("a word below the header") << "a,b\nfew,many\n5,7\n"
                                                 << 0 << "5 7 | line 2 (many) holds no number";
        QTest::newRow("blank in one column") << "v\n1\n\n2\n3\n" << 0 << "line 3 is empty";
        QTest::newRow("blank, settled") << "v\n1\n\n2\n3\n" << 3 << "1 2 3 | line 3 is empty";
        QTest::newRow("empty last cell") << "v\n1\n\"\"\n" << 0 << "line 3 is empty";
        QTest::newRow("empty cells") << "5,2\n,\n3,4\n" << 0 << "line 2 is empty";
        QTest::newRow("doubled carriage returns") << "v\r\r\n1\r\r\n2\r\r\n" << 0 << "1 2";
        QTest::newRow("total") << "k,v\na,1\nb,2\nTotal,3\n" << 0 << "line 4 is labelled \"Total\"";
        QTest::newRow("total, left out") << "k,v\na,1\nb,2\nTotal,3\n" << 2 << "1 2 | line 4";
        QTest::newRow("total, kept") << "k,v\na,1\nb,2\nTotal,3\n" << 3 << "1 2 3 | column 1";
        QTest::newRow("bare sums") << "a,b\n1,2\n3,4\n4,6\n" << 0 << "1 2 3 4 4 6 | line 4 holds the sums";
        QTest::newRow("numbered header") << "0,1,2\n9,4,7\n" << 0 << "line 1 counts up";
        QTest::newRow("numbered header, settled") << "0,1,2\n9,4,7\n" << 3 << "9 4 7 | line 1";
        QTest::newRow("years") << "town,2024,2025\nUlm,5,7\n" << 0 << "line 1 counts up";
        QTest::newRow("consecutive numbers") << "0,1,2\n3,4,5\n" << 0 << "0 1 2 3 4 5";
        QTest::newRow("a label with #") << "k,v\na,1\n#2,5\nc,3\n" << 0 << "line 3 starts with #";
        QTest::newRow("one heading") << "Gewicht\n1,5\n2,25\n" << 0 << "line 1 has one heading";
        QTest::newRow("a leading zero") << "1,5\n2,05\n" << 0 << "1.5 2.05 | it was read as one column";
    }

    void noRowComesOrGoesInSilence()
    {
        QFETCH(QString, text);
        QFETCH(int, count);
        QFETCH(QString, outcome);
        const auto shape = count > 0 ? std::optional(Shape(1, count)) : std::nullopt;
        const std::string got = outcomeOf(parseCells(text.toStdString(), std::nullopt, shape));
        QVERIFY2(got.starts_with(outcome.toStdString()), got.c_str());
    }

    void anEmptyTableGivesNoShape()
    {
        KP_VERIFY_CONTAINS(messageOf(describeDataFile(m_folder.write("empty.csv", "a,b\n"))), "it has no numbers");
    }

    void aTableWithNoTypeKeepsItsDigits()
    {
        const auto typeOf = [](const char *text) { return must(parseCells(text, std::nullopt)).array.type.name; };
        QCOMPARE(typeOf("0.1 1e-7 0.100000001 1.000000014901161194e-01"), "float");
        QCOMPARE(typeOf("0.1 16777217.5"), "double");
        QCOMPARE(typeOf("0.1 1e40"), "double");
    }

    // In quadratic time this would outlast the test's limit.
    void aVeryWideTableIsRead()
    {
        constexpr std::size_t columns = 2'000'000;
        QCOMPARE(must(parseCells(replaced(std::string(columns, '7'), "7", "7,"), typeNamed("int"))).array.count(),
                 columns);
    }

    void aFileUnderAnotherNameIsNotRawBytes()
    {
        m_folder.write("notes.dat", "# measured in the first experiment\n1 2\n3 4\n ");
        m_folder.write("course.raw", "1.5\n2.5\n3.5\n4.5\n");
        m_folder.write("shell.out",
                       std::string_view("\xFF\xFE"
                                        "7\0\r\0\n\0",
                                        8));
        QCOMPARE(read("notes.dat", typeNamed("float"), {4}), "1 2 3 4");
        KP_VERIFY_CONTAINS(read("course.raw", typeNamed("float"), {4}),
                           "1.5 2.5 3.5 4.5 | course.raw: it was read as a table");
        QCOMPARE(read("shell.out", typeNamed("float"), {1}), "7");

        must(writeDataFile(m_folder.path("a.npy"), arrayWith("int", std::vector{5, 6}, {2})));
        const std::string saved = must(readFile(m_folder.path("a.npy")));
        const auto twice = must(readDataFile(m_folder.write("a.bin", saved + saved), {typeNamed("int"), {2}}));
        KP_VERIFY_CONTAINS(twice.warnings.at(0), "only its first array");
    }

    void textThatIsNoTableIsRawBytesWhereTheyFit()
    {
        const std::string prose = "In 1984 the cat sat\nand then it slept ok";
        for (const char *name : {"corpus.dat", "corpus.raw"}) {
            const auto path = m_folder.write(name, prose);
            QCOMPARE(must(describeDataFile(path, typeNamed("unsigned"))).shape, Shape{10});
            const auto words = must(readDataFile(path, {typeNamed("unsigned"), {10}}));
            QVERIFY(asText(words.array.data.bytes) == prose);
            KP_VERIFY_CONTAINS(words.warnings.at(0), "raw bytes");
            KP_VERIFY_CONTAINS(messageOf(readDataFile(path, {typeNamed("unsigned"), {9}})), "is not a number");
        }
        const auto both = must(readDataFile(m_folder.write("both.dat", "100\n200\n"), {typeNamed("int"), {2}}));
        KP_VERIFY_CONTAINS(both.warnings.at(0), ".bin for the bytes");
    }

    void aBadJpegNamesItsFault()
    {
        std::vector<std::uint8_t> pixels(64 * 64);
        std::ranges::generate(pixels, std::minstd_rand());
        must(writeDataFile(m_folder.path("a.jpg"), arrayWith("uchar", pixels, {64, 64})));
        const std::string whole = must(readFile(m_folder.path("a.jpg")));
        m_folder.write("a.jpg", whole.substr(0, whole.size() / 2));
        KP_VERIFY_CONTAINS(read("a.jpg", typeNamed("uchar"), {64, 64}), "Premature end");
    }

    void bitFieldsAreWrittenAndReadAsColumns()
    {
        Type type = structOf("Cell", {{"id", typeNamed("int")}, {"unused", typeNamed("int")}});
        type.fields.pop_back();
        type.bitFields = {{"alive", 4, Scalar::U8, {0, 1}}, {"step", 4, Scalar::I16, {1, 12}}};
        const HostArray cells = must(parseCells("step,alive,id\n-9,1,5\n", type)).array;
        for (const char *name : {"a.npy", "a.csv"}) {
            must(writeDataFile(m_folder.path(name), cells));
            QCOMPARE(must(formatCells(must(readDataFile(m_folder.path(name), {type, {1}})).array, ',')),
                     "id,alive,step\n5,1,-9\n");
        }
        KP_VERIFY_CONTAINS(messageOf(parseCells("5,2,0", type)), "2 does not fit in a field of 1 bit");
    }

    void tablesSayWhatIsWrong()
    {
        const auto cells = [](const char *text, const char *type, const Shape &shape) {
            return outcomeOf(parseCells(text, typeNamed(type), shape));
        };
        QCOMPARE(cells("a,b\n1,2\n3,x\n", "float", {2, 2}), "line 3, column 2 (b): \"x\" is not a number.");
        QCOMPARE(cells("1,x,3\n4,5,6\n", "float", {2, 3}), "line 1, column 2: \"x\" is not a number.");
        KP_VERIFY_CONTAINS(cells("1,,3\n4,5,6\n", "float", {2, 3}), "line 1, column 2: the cell is empty");
        KP_VERIFY_CONTAINS(cells("1\n300\n", "uchar", {2}), "line 2, column 1: 300 does not fit");
        KP_VERIFY_CONTAINS(cells("1,2,3\n", "float", {4}),
                           "it has 3 numbers in 1 row from line 1, and 4 of float needs 4.");
        KP_VERIFY_CONTAINS(cells("1,234\t5\n", "float", {2}), "line 1: 1,234 is ambiguous");
        QCOMPARE(cells("1,234\t5\n", "int", {2}), "1234 5");
        QCOMPARE(cells("value\nn/a\n2\n", "float", {1}), "line 2, column 1 (value): \"n/a\" is not a number.");
        QCOMPARE(cells("```csv\n1,2\n```\n", "int", {2}), "1 2");
        QCOMPARE(cells("100 200 300\n", "int", {3}), "100 200 300");
        QCOMPARE(cells("1,2,3\n4,5\n", "int", {5}), "1 2 3 4 5");
        QCOMPARE(cells("1,5\n2,25\n", "float", {4}), "1 5 2 25");
        KP_VERIFY_CONTAINS(cells("1,5\n2,25\n", "float", {2}), "1.5 2.25 | it was read as one column");
        QCOMPARE(cells("name,v\nann,1\nbob,2\n", "int", {2}), "1 2 | column 1 (name) holds text and was left out.");
    }
};

QTEST_GUILESS_MAIN(DataFilesTest)
#include "tst_data_files.moc"
