#pragma once

#include "engine/program/Timeline.h"
#include "engine/runtime/listener/Interposed.h"

// Each handler forwards the call, and notes what it does. HearCalls.cpp says which function has which.
namespace kernelpad::listener {

Handler handlerOf(const HeardFunction &function);

// While the stream is being captured, this only notes the line of the graph's new node.
void addEntry(HeardCall &call, program::EntryKind kind, cudaStream_t stream, std::string detail = {},
              std::uint64_t bytes = 0);

void hearLaunch(HeardCall &call);

void hearModuleLoad(HeardCall &call);
void hearModuleFunction(HeardCall &call);
void hearLinker(HeardCall &call);
void hearNvrtc(HeardCall &call);
void hearEntryPoint(HeardCall &call);

void hearNodeAdded(HeardCall &call);
void hearGraphClone(HeardCall &call);
void hearGraphDestruction(HeardCall &call);
void hearInstantiation(HeardCall &call);
void hearInstanceChange(HeardCall &call);
void hearGraphLaunch(HeardCall &call);

void hearArrayAllocation(HeardCall &call);
void hearArrayFree(HeardCall &call);
void hearTextureCreation(HeardCall &call);
void hearTextureDestruction(HeardCall &call);
void hearTensorMap(HeardCall &call);

} // namespace kernelpad::listener
