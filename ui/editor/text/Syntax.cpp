#include "ui/editor/text/Syntax.h"

#include "engine/base/Installation.h"
#include "ui/common/Strings.h"

#include <KSyntaxHighlighting/Definition>
#include <KSyntaxHighlighting/Repository>

namespace kernelpad::ui {

Language languageOfFile(const QString &path)
{
    return path.endsWith(".ptx", Qt::CaseInsensitive) ? Language::Ptx : Language::Cuda;
}

Syntax::Syntax()
    : m_repository(std::make_unique<KSyntaxHighlighting::Repository>())
{
    m_repository->addCustomSearchPath(toQt(resourceFolder().string()));
}

Syntax::~Syntax() = default;

KSyntaxHighlighting::Definition Syntax::definition(Language language) const
{
    switch (language) {
    case Language::Cuda: return m_repository->definitionForName("Kernelpad CUDA");
    case Language::Ptx: return m_repository->definitionForName("Kernelpad PTX");
    case Language::Sass: return m_repository->definitionForName("Kernelpad SASS");
    case Language::Plain: break;
    }
    return {};
}

} // namespace kernelpad::ui
