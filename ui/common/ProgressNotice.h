#pragma once

#include "ui/common/LatestJob.h"
#include "ui/common/Notices.h"

namespace kernelpad::ui {

// Shows the job's progress in the notice bar, with a Cancel button, for as long as it is busy.
void noticeProgressOf(LatestJob &job, Notices &notices, const QString &topic);

} // namespace kernelpad::ui
