#pragma once

#include "engine/source/Preprocessor.h"

namespace kernelpad::source {

// Changes the text of a source and its headers. Every line keeps its number, and nearly every token its column.
class Rewriter {
public:
    explicit Rewriter(const Preprocessed &source);

    // `tokens` are a part of Preprocessed::tokens. Directives among them stay, and so does a _Pragma("pack").
    void hide(Tokens tokens);
    void respell(const Token &token, std::string text) { m_spellings[indexOf(token)] = std::move(text); }
    void prefix(const Token &token, std::string_view text) { m_prefixes[indexOf(token)] += text; }
    bool isHidden(const Token &token) const { return m_hidden[indexOf(token)]; }

    bool isDirective(std::uint32_t file, std::uint64_t offset) const;

    void hideText(std::uint32_t file, TextRange range) { m_edits[file].push_back({.range = range, .hides = true}); }
    void replaceText(std::uint32_t file, TextRange range, std::string text);

    struct Outcome {
        std::vector<std::string> texts; // of each file
        std::vector<TextRange> hidden; // in the main source, in order
    };
    Outcome finish() &&;

private:
    struct Edit {
        TextRange range;
        std::string text; // padded with spaces to the length of the range
        bool sparesDirectives = false;
        bool hides = false;
    };

    std::size_t indexOf(const Token &token) const { return &token - m_source.tokens.data(); }
    void turnTokensIntoEdits();
    std::string edited(std::uint32_t file);

    const Preprocessed &m_source;
    std::vector<bool> m_hidden;
    std::map<std::size_t, std::string> m_spellings;
    std::map<std::size_t, std::string> m_prefixes;
    std::vector<std::vector<Edit>> m_edits; // of each file
};

} // namespace kernelpad::source
