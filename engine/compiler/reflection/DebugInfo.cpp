#include "engine/compiler/reflection/DebugInfo.h"

#include "engine/compiler/Names.h"
#include "engine/compiler/reflection/ElfImage.h"
#include "engine/compiler/reflection/ModuleOutline.h"

#include <algorithm>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fmt/format.h>
#include <ranges>

namespace kernelpad {
namespace {

constexpr std::string_view probeKernel = "__kernelpad_probe";

using OptionalDie = std::optional<Dwarf_Die>;

std::vector<Dwarf_Die> childrenOf(Dwarf_Die parent, int tag)
{
    std::vector<Dwarf_Die> children;
    Dwarf_Die child;
    for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child))
        if (dwarf_tag(&child) == tag)
            children.push_back(child);
    return children;
}

std::string textAttribute(Dwarf_Die die, unsigned name)
{
    Dwarf_Attribute attribute;
    const char *text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
    return text ? text : "";
}

std::uint64_t numberAttribute(Dwarf_Die die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &number);
    return number;
}

// The type of a variable, member, pointer or array, after typedefs and qualifiers.
OptionalDie typeOf(Dwarf_Die die, bool *isConst = nullptr)
{
    for (Dwarf_Attribute attribute; dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &die);) {
        const int tag = dwarf_tag(&die);
        if (isConst && tag == DW_TAG_const_type)
            *isConst = true;
        if (tag != DW_TAG_typedef && tag != DW_TAG_const_type && tag != DW_TAG_volatile_type
            && tag != DW_TAG_restrict_type)
            return die;
    }
    return std::nullopt;
}

std::uint64_t memberOffset(Dwarf_Die member)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations = nullptr;
    std::size_t count = 0;
    const bool found =
        dwarf_getlocation(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &operations, &count) == 0;
    return found && count > 0 ? operations[0].number : 0;
}

Type integerOfSize(std::uint64_t size, bool isSigned)
{
    for (const Scalar scalar :
         {Scalar::I8, Scalar::U8, Scalar::I16, Scalar::U16, Scalar::I32, Scalar::U32, Scalar::I64, Scalar::U64})
        if (sizeOf(scalar) == size && kernelpad::isSigned(scalar) == isSigned)
            return scalarType(scalar);
    return opaqueType(size, size);
}

Type describeBase(Dwarf_Die die)
{
    const std::uint64_t size = numberAttribute(die, DW_AT_byte_size);
    switch (numberAttribute(die, DW_AT_encoding)) {
    case DW_ATE_boolean: return scalarType(Scalar::Bool);
    case DW_ATE_float:
        return size == 4 ? scalarType(Scalar::F32) : size == 8 ? scalarType(Scalar::F64) : opaqueType(size, size);
    case DW_ATE_signed:
    case DW_ATE_signed_char: return builtinType(textAttribute(die, DW_AT_name)).value_or(integerOfSize(size, true));
    default: return integerOfSize(size, false);
    }
}

// DWARF 2 does not give the underlying type, so it is signed unless an enumerator needs the top bit.
Type describeEnum(Dwarf_Die die)
{
    const std::uint64_t size = numberAttribute(die, DW_AT_byte_size);
    std::vector<Enumerator> enumerators;
    bool fitsSigned = true;
    for (const Dwarf_Die &child : childrenOf(die, DW_TAG_enumerator)) {
        const auto value = static_cast<std::int64_t>(numberAttribute(child, DW_AT_const_value));
        const std::string name = demangled(textAttribute(child, DW_AT_name));
        enumerators.push_back({name.substr(name.rfind(':') + 1), value});
        fitsSigned &= size == 0 || size >= 8 || value < std::int64_t{1} << (8 * size - 1);
    }
    Type type = integerOfSize(size, fitsSigned);
    type.name = demangled(textAttribute(die, DW_AT_name));
    type.enumerators = std::move(enumerators);
    return type;
}

// What the fields allow, for a struct that was not probed.
std::uint64_t impliedAlignment(const Type &type)
{
    std::uint64_t alignment = 1;
    for (const Field &field : type.fields)
        alignment = std::max(alignment, field.type.alignment);
    const auto isMisplaced = [](const Field &field) { return field.offset % field.type.alignment != 0; };
    return type.size % alignment != 0 || std::ranges::any_of(type.fields, isMisplaced) ? 1 : alignment;
}

class TypeReader {
public:
    void noteProbed(Dwarf_Die die, const std::string &spelling, std::uint64_t alignment)
    {
        m_alignments[dwarf_dieoffset(&die)] = alignment;
        // NVRTC 13 leaves the namespace out of a struct's name.
        if (spelling.ends_with("::" + textAttribute(die, DW_AT_name)))
            m_qualifiedNames[dwarf_dieoffset(&die)] = spelling;
    }

    Type read(OptionalDie die)
    {
        m_budget = 100'000;
        return describe(die, 0);
    }

private:
    Type describe(OptionalDie die, int pointerDepth)
    {
        switch (die ? dwarf_tag(&*die) : DW_TAG_unspecified_type) {
        case DW_TAG_base_type: return describeBase(*die);
        case DW_TAG_enumeration_type: return describeEnum(*die);
        case DW_TAG_array_type: return describeArray(*die, pointerDepth);
        case DW_TAG_structure_type:
        case DW_TAG_class_type:
        case DW_TAG_union_type: return describeStruct(*die, pointerDepth);
        case DW_TAG_pointer_type:
        case DW_TAG_reference_type: {
            bool toConst = false;
            const OptionalDie pointee = typeOf(*die, &toConst);
            return pointerTo(describe(pointee, pointerDepth + 1), toConst);
        }
        case DW_TAG_unspecified_type: return {TypeKind::Void, "void"};
        default: return opaqueType(numberAttribute(*die, DW_AT_byte_size));
        }
    }

    Type describeArray(Dwarf_Die die, int pointerDepth)
    {
        Type type = describe(typeOf(die), pointerDepth);
        for (const Dwarf_Die &extent : childrenOf(die, DW_TAG_subrange_type) | std::views::reverse)
            type = arrayOf(std::move(type), numberAttribute(extent, DW_AT_count));
        return type;
    }

    Type describeStruct(Dwarf_Die die, int pointerDepth)
    {
        constexpr int maxPointerDepth = 4;
        constexpr std::size_t maxNesting = 64;
        Type type{TypeKind::Struct, demangled(textAttribute(die, DW_AT_name)), numberAttribute(die, DW_AT_byte_size)};
        if (auto builtin = builtinType(type.name); builtin && (builtin->size == type.size || type.size == 0)
            && (builtin->kind == TypeKind::Vector || type.name.starts_with("__")))
            return *std::move(builtin);
        const Dwarf_Off offset = dwarf_dieoffset(&die);
        if (const auto qualified = m_qualifiedNames.find(offset); qualified != m_qualifiedNames.end())
            type.name = qualified->second;
        if (type.size == 0) {
            type.kind = TypeKind::Opaque;
        } else if (!std::ranges::contains(m_open, offset) && pointerDepth <= maxPointerDepth
                   && m_open.size() < maxNesting) {
            m_open.push_back(offset);
            for (const Dwarf_Die &member : childrenOf(die, DW_TAG_member))
                addMember(type, member, pointerDepth);
            m_open.pop_back();
        }
        const auto probed = m_alignments.find(offset);
        type.alignment = probed == m_alignments.end() ? impliedAlignment(type) : probed->second;
        return type;
    }

    // The fields of a base class or an anonymous union become the struct's own. A bit field counts as padding.
    void addMember(Type &type, Dwarf_Die member, int pointerDepth)
    {
        const std::string name = textAttribute(member, DW_AT_name);
        if (--m_budget < 0 || dwarf_hasattr(&member, DW_AT_bit_size) || name.starts_with("__nv_no_debug_dummy")
            || name.starts_with("__dummy"))
            return;
        Field field{name, memberOffset(member), describe(typeOf(member), pointerDepth)};
        if (!name.empty() && !name.starts_with("__b_") && !name.starts_with("__v_")) {
            type.fields.push_back(std::move(field));
            return;
        }
        for (Field &inner : field.type.fields)
            type.fields.push_back({std::move(inner.name), field.offset + inner.offset, std::move(inner.type)});
    }

    std::map<Dwarf_Off, std::uint64_t> m_alignments;
    std::map<Dwarf_Off, std::string> m_qualifiedNames;
    std::vector<Dwarf_Off> m_open; // the structs being described, outermost first
    int m_budget = 0; // members
};

std::vector<Type> readProbe(Dwarf_Die kernel, std::span<const std::string> spellings, TypeReader &reader)
{
    const auto pointeeOf = [](Dwarf_Die parameter) {
        return typeOf(parameter).and_then([](Dwarf_Die pointer) { return typeOf(pointer); });
    };
    const std::vector<Dwarf_Die> parameters = childrenOf(kernel, DW_TAG_formal_parameter);
    if (parameters.size() / 2 != spellings.size())
        return {};
    for (std::size_t index = 0; index + 1 < parameters.size(); index += 2)
        if (const OptionalDie type = pointeeOf(parameters[index]))
            reader.noteProbed(*type, spellings[index / 2], reader.read(pointeeOf(parameters[index + 1])).size);
    std::vector<Type> types;
    for (std::size_t index = 0; index + 1 < parameters.size(); index += 2)
        types.push_back(reader.read(pointeeOf(parameters[index])));
    return types;
}

} // namespace

std::string probeFor(std::span<const std::string> typeSpellings)
{
    std::string aliases;
    std::string parameters;
    std::string uses;
    for (const auto &[index, spelling] : std::views::enumerate(typeSpellings)) {
        aliases += fmt::format("typedef ::__kp_same<{}>::__kp_type __kp_t{};\n", spelling, index);
        parameters += fmt::format("__kp_t{0} *__kp_p{0}, char (*__kp_a{0})[__alignof__(__kp_t{0})],\n", index);
        uses += fmt::format("++__kp_p{};\n", index);
    }
    return fmt::format("template <class __kp_T> struct __kp_same {{ typedef __kp_T __kp_type; }}; {}"
                       "extern \"C\" __global__ void {}({}int) {{ {}}}\n",
                       aliases, probeKernel, parameters, uses);
}

std::size_t probedIndex(int line, std::size_t typeCount)
{
    return (line - 1) % typeCount;
}

DebugInfo readDebugInfo(std::string cubin, std::span<const std::string> probedSpellings,
                        const std::function<bool(const std::string &symbol)> &isWanted)
{
    const ElfImage elf = openElf(cubin);
    const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(
        elf ? dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr) : nullptr, dwarf_end);
    DebugInfo info;
    TypeReader reader;
    Dwarf_CU *unit = nullptr;
    for (Dwarf_Die root; dwarf && dwarf_get_units(dwarf.get(), unit, &unit, nullptr, nullptr, &root, nullptr) == 0;) {
        const std::vector<Dwarf_Die> functions = childrenOf(root, DW_TAG_subprogram);
        for (const Dwarf_Die &function : functions)
            if (textAttribute(function, DW_AT_name) == probeKernel)
                info.probed = readProbe(function, probedSpellings, reader);
        for (const Dwarf_Die &function : functions) {
            const std::string symbol = textAttribute(function, DW_AT_MIPS_linkage_name);
            if (!isWanted(symbol))
                continue;
            std::vector<Parameter> parameters;
            for (const Dwarf_Die &parameter : childrenOf(function, DW_TAG_formal_parameter))
                parameters.push_back({textAttribute(parameter, DW_AT_name), reader.read(typeOf(parameter))});
            info.parameters[symbol] = std::move(parameters);
        }
        for (const Dwarf_Die &variable : childrenOf(root, DW_TAG_variable))
            if (const std::string symbol = textAttribute(variable, DW_AT_MIPS_linkage_name); isWanted(symbol))
                info.variables[symbol] = reader.read(typeOf(variable));
    }
    return info;
}

} // namespace kernelpad
