#pragma once

#include "tests/support/Window.h"
#include "ui/editor/text/CodeView.h"
#include "ui/threads/ThreadsPanel.h"
#include "ui/threads/ThreadsView.h"

#include <algorithm>

namespace kernelpad::test {

using Cells = std::vector<std::int64_t>;

// The window with its Threads view in front. Panes go by their array's name, and the grid's by none.
struct ThreadsWindow : Window {
    ui::ThreadsPanel &panel = *child<ui::ThreadsPanel>("threadsPanel");
    ui::ThreadsView &view = *child<ui::ThreadsView>("threadsPicture");

    void show(const std::filesystem::path &project)
    {
        open(project);
        panel.settings().reveal();
        waitUntil([this] { return panel.loader().scene() || !panel.loader().problem().isEmpty(); });
        rest();
    }

    // Until every answer has come and been painted.
    void rest()
    {
        QApplication::processEvents();
        waitUntil([this] { return !panel.loader().isBusy() && !view.isMoving(); });
        view.repaint();
    }

    void key(Qt::Key key, Qt::KeyboardModifiers modifiers = {})
    {
        QTest::keyClick(&window, key, modifiers);
        rest();
        rest(); // a move is asked about again where it ends
    }

    ui::CodeView &editor() const { return *child<ui::CodeView>("editor"); }

    const ui::Scene &scene() const
    {
        if (!panel.loader().problem().isEmpty() || !panel.loader().scene())
            throw std::runtime_error("There is no picture: " + panel.loader().problem().toStdString());
        return *panel.loader().scene();
    }

    ui::Pane &pane(const std::string &array = {}) const
    {
        return view.picture().panes()[array.empty() ? 0 : scene().launch->findArray(array).value() + 1];
    }

    QPoint placeOf(const std::string &array, std::int64_t cell) const
    {
        const QPointF centre = pane(array).rectOf(cell).center();
        return {static_cast<int>(centre.x()), static_cast<int>(centre.y())};
    }

    std::int64_t numberOf(Dim3 block, Dim3 thread) const
    {
        return static_cast<std::int64_t>(scene().launch->numberOf({block, thread}).value());
    }

    void moveTo(QPoint place, Qt::KeyboardModifiers modifiers = {})
    {
        QMouseEvent move(QEvent::MouseMove, place, view.mapToGlobal(place), Qt::NoButton, {}, modifiers);
        QApplication::sendEvent(&view, &move);
    }

    void pointAt(const std::string &array, std::int64_t cell, Qt::KeyboardModifiers modifiers = {})
    {
        moveTo(placeOf(array, cell), modifiers);
        rest();
    }

    void clickOn(const std::string &array, std::int64_t cell, Qt::KeyboardModifiers modifiers = {})
    {
        view.setFocus();
        QTest::mouseClick(&view, Qt::LeftButton, modifiers, placeOf(array, cell));
        rest();
    }

    void turnWheel(QPoint place, int notches)
    {
        QWheelEvent turn(place, view.mapToGlobal(place), {}, {0, notches * QWheelEvent::DefaultDeltasPerStep}, {}, {},
                         Qt::NoScrollPhase, false);
        QApplication::sendEvent(&view, &turn);
    }

    void pressInView(Qt::Key key)
    {
        QTest::keyClick(&view, key);
        rest();
    }

    void setConstant(const std::string &name, std::int64_t value)
    {
        document.edit("constant", [&](Project &project) {
            std::ranges::find(project.constants, name, &Constant::name)->value = value;
        });
    }

    // By the colours that were painted, in a pane that is seen whole.
    Cells cellsShaded(const std::string &array, std::initializer_list<trace::Shade> shades) const
    {
        Cells cells;
        for (std::uint64_t cell = 0; cell < pane(array).cellLayout().count(); ++cell) {
            if (std::ranges::contains(shades, pane(array).shadeOf(cell)))
                cells.push_back(static_cast<std::int64_t>(cell));
        }
        return cells;
    }

    Cells litAsRead(const std::string &array = {}) const
    {
        return cellsShaded(array, {trace::shades::HighlightRead, trace::shades::HighlightBoth});
    }
    Cells litAsWritten(const std::string &array = {}) const
    {
        return cellsShaded(array, {trace::shades::HighlightWritten, trace::shades::HighlightBoth});
    }
    Cells hatched(const std::string &array = {}) const
    {
        return cellsShaded(array, {trace::shades::Missing, trace::shades::Hatching});
    }
    std::string caption() const { return view.accessibleDescription().toStdString(); }

    // What the editor has been given to show beside a line.
    std::string noteOn(int line) const
    {
        for (const ui::Decoration &decoration : workspace.decorations.layers().at("threads")) {
            if (const auto *note = std::get_if<ui::LineNote>(&decoration.style);
                note && decoration.location.line == line)
                return note->text.toStdString();
        }
        return {};
    }
};

} // namespace kernelpad::test
