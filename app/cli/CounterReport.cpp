#include "app/cli/CounterReport.h"

#include "engine/analysis/counters/Metrics.h"
#include "engine/base/Text.h"

namespace kernelpad::cli {
namespace {

Json countersAsJson(const Counters &counters)
{
    Json json;
    for (const auto &[name, count] : namedCounters(counters))
        json[name] = count;
    return json;
}

} // namespace

void reportCounters(const LaunchCounters &counters, Json &launch, Answer &answer)
{
    std::vector<std::vector<std::string>> rows;
    for (const Metric &metric : metrics()) {
        if (const std::string figure = metric.figure(counters.total); !figure.empty())
            rows.push_back({"    " + lowercase(metric.name), figure});
    }
    answer.text += formatTable(rows);

    launch.update({{"counters", countersAsJson(counters.total)}, {"lines", Json::array()}});
    for (const auto &[location, line] : counters.lines) {
        launch["lines"].push_back(
            {{"file", answer.jsonPath(location.file)}, {"line", location.line}, {"counters", countersAsJson(line)}});
        if (!wasteMetric().isWasteful(line))
            continue;
        const std::string sentences = wasteMetric().sentence(line);
        for (const std::string_view sentence : split(sentences, '\n'))
            answer.line("    {}{}", Answer::placeOf(location), sentence);
    }
}

} // namespace kernelpad::cli
