#pragma once

#include "engine/program/ProgramResult.h"
#include "engine/tasks/FileKeys.h"

namespace kernelpad {

class Client;

// Sends the headers and data files that a project names to a remote worker.
class ProjectUpload {
public:
    // Gives the project with its paths leading into the worker's mirror. The caller holds the client's turn.
    Result<Project> send(Project project, Client &client, const Job &job);

private:
    FileKeys m_keys;
};

// If a remote program missed a file that it would have found here, that becomes its error.
void explainMissingFiles(const Project &project, program::ProgramResult &result);

} // namespace kernelpad
