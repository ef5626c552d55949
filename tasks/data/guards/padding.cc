#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tasks/data/guards/guards.h"

namespace ablate {
namespace {

// Counts of ids in runs of one id, which are no evidence if they are short.
struct RunCounts {
  static constexpr size_t kLongRun = 4;

  explicit RunCounts(const Documents& rows) {
    rows.ForEach([this](std::string_view bytes) {
      const std::span<const int32_t> ids = IdsIn(bytes);
      for (auto run = ids.begin(); (run = std::adjacent_find(run, ids.end())) != ids.end();) {
        const int32_t id = *run;
        const auto end = std::find_if(run, ids.end(), [id](int32_t other) { return other != id; });
        const size_t size = end - run;
        repeats[id] += size - 1;
        if (size >= kLongRun) in_long_runs[id] += size;
        if (run == ids.begin()) edge_repeats[0][id] += size - 1;
        if (end == ids.end()) edge_repeats[1][id] += size - 1;
        run = end;
      }
    });
  }

  using Counts = std::map<int32_t, size_t>;
  Counts repeats;                      // ids that follow their like
  std::array<Counts, 2> edge_repeats;  // those at the start of a row, and at the end
  Counts in_long_runs;
};

std::pair<int32_t, size_t> Commonest(const RunCounts::Counts& counts) {
  if (counts.empty()) return {};
  return *std::ranges::max_element(counts, {}, &RunCounts::Counts::value_type::second);
}

// The id that repeats at that edge of rows far more than any other does, and than it does
// elsewhere.
std::optional<int32_t> FindPad(const RunCounts& runs, size_t edge, size_t ids,
                               std::optional<int32_t> known) {
  const auto [id, count] = Commonest(runs.edge_repeats[edge]);
  size_t all = 0;
  for (const auto& [other, repeats] : runs.edge_repeats[edge]) all += repeats;
  if (count == 0 || 2 * count <= runs.repeats.at(id)) return std::nullopt;
  return id == known || (4 * count > 3 * all && count >= 8 && 500 * count > ids) ? std::optional(id)
                                                                                 : std::nullopt;
}

absl::Status RewriteRows(Documents& rows,
                         absl::FunctionRef<void(std::span<const int32_t>, DocumentWriter&)> write) {
  DocumentWriter writer;
  rows.ForEach([&](std::string_view bytes) { write(IdsIn(bytes), writer); });
  ABSL_ASSIGN_OR_RETURN(rows, writer.Finish());
  return absl::OkStatus();
}

absl::Status RemoveId(int32_t pad, Documents& rows) {
  return RewriteRows(rows, [pad](std::span<const int32_t> ids, DocumentWriter& writer) {
    bool starts = true;
    for (auto from = ids.begin(); from != ids.end();) {
      const auto end = std::find(from, ids.end(), pad);
      writer.AddIds({from, end}, starts);
      starts = starts && from == end;
      from = end == ids.end() ? end : end + 1;
    }
  });
}

absl::Status TrimRows(std::array<std::optional<int32_t>, 2> pads, Documents& rows) {
  return RewriteRows(rows, [&](std::span<const int32_t> ids, DocumentWriter& writer) {
    while (!ids.empty() && ids.front() == pads[0]) ids = ids.subspan(1);
    while (!ids.empty() && ids.back() == pads[1]) ids = ids.first(ids.size() - 1);
    writer.AddIds(ids);
  });
}

// Rows that were padded and then joined look like text that has long runs of its own.
absl::Status RefuseInnerRuns(const RunCounts& runs, const Documents& rows, const DataSource& source,
                             DataPart part) {
  const std::span<const int32_t> ids = rows.text.As<int32_t>();
  const auto [id, count] = Commonest(runs.in_long_runs);
  if (50 * count <= ids.size() || 3 * count <= 2 * static_cast<size_t>(std::ranges::count(ids, id)))
    return absl::OkStatus();
  return source.written.Error(
      absl::StrCat(100 * count / ids.size(), "% of the ", kDataPartNames[part], " ids are runs of ",
                   id, ", which may be padding; put `padding: ", id,
                   "` under `data` to leave that id out, or `padding: none` to score it"));
}

}  // namespace

absl::Status RemovePadding(const DataSource& source, DataPart part, std::optional<int32_t>& found,
                           Documents& rows, std::vector<Note>& notes) {
  if (!source.removes_padding) return absl::OkStatus();
  const size_t before = rows.text.As<int32_t>().size();
  if (source.padding_id) {
    found = source.padding_id;
    ABSL_RETURN_IF_ERROR(RemoveId(*found, rows));
  } else {
    RunCounts runs(rows);
    const std::array pads = {FindPad(runs, 0, before, found), FindPad(runs, 1, before, found)};
    if (pads[0] || pads[1]) {
      found = pads[1] ? pads[1] : pads[0];
      ABSL_RETURN_IF_ERROR(TrimRows(pads, rows));
      runs = RunCounts(rows);
    }
    ABSL_RETURN_IF_ERROR(RefuseInnerRuns(runs, rows, source, part));
  }
  if (const size_t removed = before - rows.text.As<int32_t>().size(); removed > 0) {
    notes.push_back(Note::Inform(
        "padding", absl::StrCat("left out ", removed, " of ", before, " ", kDataPartNames[part],
                                " ids, as padding with ", *found)));
  }
  return absl::OkStatus();
}

std::string_view WithoutPadTokens(std::string_view text) {
  for (const std::string_view pad : {"<pad>", "<PAD>", "[PAD]", "<|pad|>"}) {
    for (std::string_view rest = absl::StripTrailingAsciiWhitespace(text);
         absl::ConsumeSuffix(&rest, pad);) {
      text = rest = absl::StripTrailingAsciiWhitespace(rest);
    }
    for (std::string_view rest = absl::StripLeadingAsciiWhitespace(text);
         absl::ConsumePrefix(&rest, pad);) {
      text = rest = absl::StripLeadingAsciiWhitespace(rest);
    }
  }
  return text;
}

}  // namespace ablate
