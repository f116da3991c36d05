#pragma once

#include <QPlainTextEdit>

namespace kernelpad::ui {

class Theme;

// Like a TextField, but in the code font and growing to a few lines, for a formula that is a function body.
class FormulaField : public QPlainTextEdit {
    Q_OBJECT
public:
    explicit FormulaField(const Theme &theme);

    void display(const QString &value);

signals:
    void edited(const std::string &text);

private:
    void fitLines();

    QString m_value;
    bool m_busy = false; // displaying or committing
};

} // namespace kernelpad::ui
