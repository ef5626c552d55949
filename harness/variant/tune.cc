#include "harness/variant/tune.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/json.h"
#include "harness/suite/assignments.h"
#include "harness/variant/fields.h"

namespace ablate {
namespace {

constexpr size_t kMaxCombinations = 256;

absl::StatusOr<Patch> PatchSetting(std::string_view path, const Node& value) {
  Node holder = Node::Map();
  ABSL_RETURN_IF_ERROR(AssignPath(path, value, holder));
  return Patch::Parse(holder, "");
}

std::string Spelling(const Node& value) {
  return value.IsScalar() ? value.text : ToJson(value).Compact();
}

// Adds the rates to which a grid may grow. False unless it is a list of positive numbers.
bool AddRatesBeyond(Node& grid) {
  std::set<double> rates;
  for (const Node& value : grid.children)
    rates.insert(value.quoted ? 0 : value.AsReal().value_or(0));
  if (rates.size() < 2 || *rates.begin() <= 0) return false;
  for (auto [edge, neighbour] : {std::pair(*rates.begin(), *std::next(rates.begin())),
                                 std::pair(*rates.rbegin(), *std::next(rates.rbegin()))}) {
    for (int step = 0; step < kMaxGridGrowth; ++step) {
      const std::optional<double> next = RateBeyond(edge, neighbour);
      if (!next) break;
      neighbour = std::exchange(edge, *next);
      grid.children.emplace_back(Node(grid.children.front())).text = absl::StrFormat("%g", edge);
    }
  }
  return true;
}

}  // namespace

double TypableRate(double rate) { return std::stod(absl::StrFormat("%.3g", rate)); }

std::optional<double> RateBeyond(double edge, double neighbour) {
  const double next = TypableRate(edge * edge / neighbour);
  return (next - edge) * (edge - neighbour) > 0 ? std::optional(next) : std::nullopt;
}

absl::StatusOr<RowConfig> TuningGrid::ResolveWith(PatchStack stack, const Patch& tuned) const {
  stack.suite.Overlay(tuned);
  return language_->resolve(stack);
}

absl::StatusOr<TuningGrid> TuningGrid::Read(const Node& tune, const RowLanguage& language) {
  if (!tune.IsMap() && !tune.IsNull()) {
    return tune.Error("tune must map keys to lists, as in {training.weight_decay: [0, 0.1]}");
  }
  TuningGrid grid;
  grid.language_ = &language;
  Node flat = FlattenKeys(tune);
  for (Node& written : flat.children) {
    ABSL_ASSIGN_OR_RETURN(written.key, language.tuned_path(written));
    const std::string& path = written.key;
    if (path == "model.architecture") return written.Error("the architecture cannot be tuned");
    if (path == "training.precision") return written.Error("the precision cannot be tuned");
    if (written.Items().empty())
      return written.Error(absl::StrCat(path, " needs a list of values"));
    if (path == "training.learning_rate") {
      ABSL_ASSIGN_OR_RETURN(grid.rates_, PatchSetting(path, written));
      grid.tunes_rate_ = written.Items().size() > 1;
      continue;
    }
    grid.combinations_ *= written.Items().size();
    if (grid.combinations_ > kMaxCombinations) {
      return written.Error(absl::StrCat("tune may give at most ", kMaxCombinations,
                                        " combinations, learning rates aside"));
    }
    const size_t listed = written.Items().size();
    const bool is_rate = language.is_rate != nullptr && language.is_rate(path) &&
                         std::ranges::none_of(grid.keys_, &Key::is_rate) && AddRatesBeyond(written);
    Key& key = grid.keys_.emplace_back(Key{written, {}, listed, is_rate});
    for (const Node& value : written.Items()) {
      ABSL_ASSIGN_OR_RETURN(key.values.emplace_back(), PatchSetting(path, value));
    }
  }
  return grid;
}

absl::Status TuningGrid::RefuseSizes(std::string_view cause) const {
  for (const Key& key : keys_) {
    for (const ConfigField<ModelConfig>& field : kModelFields) {
      if (field.size != nullptr && key.written.key == absl::StrCat("model.", field.spec.name))
        return key.written.Error(cause);
    }
    if (key.written.key == "model.from") return key.written.Error(cause);
  }
  return absl::OkStatus();
}

absl::Status TuningGrid::Refuse(std::string_view path, std::string_view cause) const {
  const auto key = std::ranges::find(keys_, path, [](const Key& one) { return one.written.key; });
  return key == keys_.end() ? absl::OkStatus()
                            : key->written.Error(absl::StrCat(path, " cannot be tuned: ", cause));
}

absl::StatusOr<RowConfig> TuningGrid::ResolveRow(PatchStack stack,
                                                 std::vector<absl::Status>& why_unused) const {
  stack.suite.Overlay(rates_);
  std::vector<std::pair<Patch, TunedValues>> combinations(1);
  std::vector<Note> notes;
  for (size_t index = 0; index < keys_.size(); ++index) {
    const Node& written = keys_[index].written;
    const std::vector<Patch>& values = keys_[index].values;
    const absl::StatusOr<RowConfig> first = ResolveWith(stack, values.front());
    bool has_key = first.ok();
    bool varies = values.size() == 1;
    for (const Patch& value : std::span(values).subspan(1)) {
      const absl::StatusOr<RowConfig> other = ResolveWith(stack, value);
      has_key |= other.ok();
      varies |= !first.ok() || !other.ok() || !TrainsTheSame(*first, *other);
    }
    if (!why_unused[index].ok()) why_unused[index] = has_key ? absl::OkStatus() : first.status();
    if (!has_key || !varies) {
      notes.push_back(Note::Inform(
          "not_tuned", absl::StrCat("not tuned on ", written.key,
                                    has_key ? ", which is fixed for it" : ", which it lacks")));
      continue;
    }
    for (const auto& earlier : std::exchange(combinations, {})) {
      for (size_t i = 0; i < values.size(); ++i) {
        auto& [patch, tuned] = combinations.emplace_back(earlier);
        patch.Overlay(values[i]);
        tuned[written.key] = Spelling(written.Items()[i]);
      }
    }
  }
  std::vector<RowConfig> configs;
  for (const auto& [patch, tuned] : combinations) {
    ABSL_ASSIGN_OR_RETURN(RowConfig config, ResolveWith(stack, patch));
    config.tuned = tuned;
    for (const Key& key : keys_) {
      if (!key.is_rate || !tuned.contains(key.written.key)) continue;
      const auto value =
          std::ranges::find(key.written.children, tuned.at(key.written.key), Spelling);
      config.rate_key = key.written.key;
      config.tuned_rate = *value->AsReal();
      config.beyond_grid = std::cmp_greater_equal(value - key.written.children.begin(), key.listed);
    }
    const auto same = [&](const RowConfig& other) { return other.tuned == tuned; };
    if (std::ranges::none_of(configs, same)) configs.push_back(std::move(config));
  }
  RowConfig first = std::move(configs.front());
  first.alternatives.assign(configs.begin() + 1, configs.end());
  if (tunes_rate_ && first.learning_rates.size() == 1 && !first.auto_rate) {
    notes.push_back(
        Note::Inform("not_tuned", "not tuned on training.learning_rate, which is fixed for it"));
  }
  first.notes.insert(first.notes.end(), notes.begin(), notes.end());
  return first;
}

absl::StatusOr<std::vector<RowConfig>> TuningGrid::Resolve(std::span<const PatchStack> rows) const {
  std::vector<RowConfig> configs;
  std::vector<absl::Status> why_unused(keys_.size(), absl::UnknownError(""));
  for (const PatchStack& stack : rows) {
    ABSL_ASSIGN_OR_RETURN(configs.emplace_back(), ResolveRow(stack, why_unused));
  }
  for (const absl::Status& status : why_unused) ABSL_RETURN_IF_ERROR(status);
  return configs;
}

}  // namespace ablate
