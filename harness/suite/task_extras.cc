#include "harness/suite/task_extras.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/names.h"
#include "harness/suite/assignments.h"
#include "harness/suite/keys.h"

namespace ablate {
namespace {

constexpr size_t kMaxValues = 100;

}  // namespace

absl::StatusOr<std::vector<SeriesEntry>> ExpandSeries(const Node& entry, const std::string& name) {
  const Node* vary = entry.Find("vary");
  if (vary == nullptr) return std::vector<SeriesEntry>{{entry}};
  if (!vary->IsMap() || vary->children.size() != 1 || vary->children[0].Items().empty() ||
      vary->children[0].Items().size() > kMaxValues) {
    return vary->Error(absl::StrCat("vary takes one key and 1 to ", kMaxValues,
                                    " numbers, as in {length: [8, 16]}"));
  }
  const Node& values = vary->children[0];
  const std::string key = values.key.substr(values.key.rfind('.') + 1);
  std::vector<SeriesEntry> series;
  for (const Node& value : values.Items()) {
    ABSL_ASSIGN_OR_RETURN(const double number, value.AsReal());
    Node own_name = value;
    own_name.text = absl::StrCat(name, " ", key, "=", Node::Real(number).text);
    Node own = entry;
    ABSL_RETURN_IF_ERROR(AssignPath(values.key, value, own));
    own.Set("name", std::move(own_name));
    series.push_back({std::move(own), {name, key, number}});
  }
  return series;
}

absl::StatusOr<std::vector<Probe>> ReadProbes(const Node& probes) {
  std::vector<std::string> names;
  for (const ProbeKind& kind : Registry<ProbeKind>::All()) names.emplace_back(kind.name);
  Node given = probes;
  if (!probes.IsMap()) {  // a list of names
    given = {.kind = Node::Kind::kMap, .file = probes.file, .line = probes.line};
    for (const Node& item : probes.Items()) {
      ABSL_ASSIGN_OR_RETURN(const std::string name, item.AsText());
      given.Set(name, {.file = item.file, .line = item.line});
    }
  }
  ABSL_RETURN_IF_ERROR(given.CheckKeys(names, "probe"));
  std::vector<Probe> read;
  for (const ProbeKind& kind : Registry<ProbeKind>::All()) {
    const Node* written = given.Find(kind.name);
    if (written == nullptr) continue;
    ABSL_ASSIGN_OR_RETURN(Options options, Options::Parse(*written, kind.options, kind.name));
    read.push_back({&kind, std::move(options)});
  }
  return read;
}

absl::StatusOr<PublishedScores> ReadPublished(const Node& published) {
  ABSL_ASSIGN_OR_RETURN(const Options keys, Options::Parse(published, kPublishedKeys, "published"));
  const Node& scores = keys.Tree("scores");
  if (!scores.IsMap() || scores.children.empty()) {
    return keys.Error("scores", "scores must map variants to numbers");
  }
  PublishedScores read = {.source = keys.Text("source")};
  for (const Node& score : scores.children) {
    ABSL_ASSIGN_OR_RETURN(read.scores[score.key], score.AsReal());
  }
  return read;
}

}  // namespace ablate
