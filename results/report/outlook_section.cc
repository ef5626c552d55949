// The outlook, in words and as a table.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "results/document/columns.h"
#include "results/document/wording.h"
#include "results/report/sections.h"

namespace ablate {
namespace {

std::string CallInWords(const std::string& call) {
  return call == "doubtful" ? call : call == "nothing" ? "likely nothing" : "a likely " + call;
}

// "9 of 10", or empty.
std::string TimesRight(const Report& report, const std::string& call) {
  const TrackRecord record = report.track_record.value_or(TrackRecord());
  const auto counts = record.find(call);
  return counts == record.end() || counts->second.size() != 2
             ? ""
             : absl::StrJoin(counts->second, " of ");
}

}  // namespace

std::string OutlookSentence(const Report& report) {
  if (report.outlook.size() == 1) {
    const Outlook& only = report.outlook.front();
    const std::string right = TimesRight(report, only.call);
    return absl::StrCat(
        "The outlook for ", only.variant, " at scale is ", CallInWords(only.call),
        only.forecast && only.call != "doubtful"
            ? absl::StrCat(", with a forecast of ", FormatSigned(*only.forecast, 3), " in loss")
            : "",
        ": ", absl::StrJoin(only.reasons, "; "), ".",
        right.empty()
            ? ""
            : absl::StrCat(" Such a call has been right for ", right, " published results."));
  }
  std::vector<std::string> clauses;
  for (const std::string call : {"gain", "loss", "nothing", "doubtful"}) {
    std::vector<std::string> names;
    for (const Outlook& one : report.outlook) {
      if (one.call == call) names.push_back(one.variant);
    }
    if (!names.empty())
      clauses.push_back(absl::StrCat(CallInWords(call), " for ", ListInProse(names)));
  }
  return absl::StrCat("The outlook at scale is ", absl::StrJoin(clauses, "; "), ".");
}

DocumentSection OutlookSection(const Report& report) {
  using Row = const Outlook&;
  return {.title = "Outlook at scale",
          .paragraphs = {"The forecast is the expected difference in loss at 100 million "
                         "parameters or more. Beside each call stands how often it has been right "
                         "about published results, which the rule was chosen on."},
          .table = Tabulate<Outlook>(
              report.outlook,
              {SubjectColumn("variant", &Outlook::variant),
               {{"call", false},
                [](Row one) {
                  return TableCell{one.call,
                                   {},
                                   one.call == "gain"   ? Tone::kGood
                                   : one.call == "loss" ? Tone::kBad
                                                        : Tone::kMuted};
                }},
               {{"forecast"},
                [](Row one) {
                  return TableCell{one.forecast ? FormatSigned(*one.forecast, 3) : "",
                                   one.forecast};
                }},
               {{"right"}, [&](Row one) { return TableCell{TimesRight(report, one.call)}; }},
               {{"reasons", false},
                [](Row one) { return TableCell{absl::StrJoin(one.reasons, "; ")}; }}})};
}

}  // namespace ablate
