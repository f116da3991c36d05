#include "ui/common/SaveDialog.h"

#include "ui/common/Strings.h"

#include <QFileDialog>

namespace kernelpad::ui {

QFileDialog *askWhereToSave(QWidget *parent, const QString &title, const std::filesystem::path &suggestion,
                            const QStringList &formats, std::function<void(const std::filesystem::path &)> save)
{
    auto *dialog = new QFileDialog(parent, title, toQt(suggestion.string()), formats.join(";;"));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    const auto follow = [dialog](const QString &format) {
        dialog->setDefaultSuffix(format.section('.', -1).chopped(1));
    };
    follow(formats.front());
    QObject::connect(dialog, &QFileDialog::filterSelected, dialog, follow);
    QObject::connect(dialog, &QFileDialog::fileSelected, parent,
                     [save = std::move(save)](const QString &file) { save(file.toStdString()); });
    dialog->open();
    return dialog;
}

} // namespace kernelpad::ui
