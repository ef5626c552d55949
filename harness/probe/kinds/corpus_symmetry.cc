// The permutation symmetry of a task's training text, beside two controls: the same windows
// shuffled, which are exactly symmetric, and a sticky chain of the same tokens, which is not. It
// reads no model, so variants agree and only the seed's sample varies.

#include <algorithm>
#include <map>
#include <numeric>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "harness/probe/kinds/window_symmetry.h"
#include "harness/probe/trained_run.h"

namespace ablate {
namespace {

using Windows = std::vector<std::vector<int32_t>>;

constexpr double kStickiness = 0.9;
constexpr int64_t kRowsAtOnce = 256;

// The starts of training examples: of their sources, if they have any. Short ones are left out.
Windows DrawWindows(const Task& task, int64_t rows, int64_t length, Random random) {
  Windows windows;
  for (int64_t step = 0; step * kRowsAtOnce < rows; ++step) {
    const Batch batch = task.TrainingBatch(random, step, kRowsAtOnce);
    const Sequences& side = batch.source.rows() > 0 ? batch.source : batch.input;
    for (int64_t row = 0; row < std::min(kRowsAtOnce, rows - step * kRowsAtOnce); ++row) {
      const auto start = side.tokens.begin() + row * side.length;
      if (side.lengths[row] >= length) windows.emplace_back(start, start + length);
    }
  }
  return windows;
}

// Renames each token by its rank in frequency.
void Rank(int64_t vocabulary, Windows& windows) {
  std::vector<int64_t> counts(vocabulary);
  for (const auto& window : windows) {
    for (const int32_t token : window) ++counts[token];
  }
  std::vector<int32_t> order(vocabulary);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int32_t token) { return counts[token]; });
  std::vector<int32_t> ranks(vocabulary);
  for (int32_t rank = 0; rank < vocabulary; ++rank) ranks[order[rank]] = rank;
  for (auto& window : windows) {
    for (int32_t& token : window) token = ranks[token];
  }
}

Windows Shuffled(Windows windows, Random random) {
  for (auto& window : windows) random.Shuffle(window);
  return windows;
}

// Each token repeats the one before, or else is drawn from anywhere in the text.
Windows Sticky(const Windows& text, Random random) {
  Windows windows = text;
  for (auto& window : windows) {
    for (size_t t = 0; t < window.size(); ++t) {
      const auto& other = text[random.Below(std::ssize(text))];
      const int32_t fresh = other[random.Below(std::ssize(other))];
      window[t] = t > 0 && random.Uniform() < kStickiness ? window[t - 1] : fresh;
    }
  }
  return windows;
}

absl::Status CheckCorpusSymmetry(const Options& options, const Task& task) {
  if (task.info().shape.vocabulary == 0) return options.Error("length", "this task has no tokens");
  if (std::ssize(DrawWindows(task, kRowsAtOnce, options.Int("length"), Random(0))) <
      kRowsAtOnce / 8) {
    return options.Error("length", "too few of the task's examples are as long as these windows");
  }
  return absl::OkStatus();
}

absl::Status MeasureCorpusSymmetry(const Options& options, const TrainedRun& run,
                                   Metrics& metrics) {
  const Random random = run.random.Fork("corpus");
  const int64_t vocabulary = run.task.info().shape.vocabulary;
  Windows text = DrawWindows(run.task, options.Int("windows"), options.Int("length"), random);
  Rank(vocabulary, text);
  const std::map<std::string_view, Windows> sources = {
      {"text", text},
      {"shuffled", Shuffled(text, random.Fork("shuffled"))},
      {"sticky", Sticky(text, random.Fork("sticky"))}};
  for (const auto& [name, windows] : sources) {
    ABSL_RETURN_IF_ERROR(run.heartbeat());
    const auto [whole, off_diagonal] =
        MeasureSymmetry(windows, std::min(vocabulary, options.Int("tokens")));
    metrics[absl::StrCat("symmetric_cosine_of_", name)] = whole.cosine;
    metrics[absl::StrCat("symmetric_share_of_", name)] = whole.share;
    metrics[absl::StrCat("off_diagonal_cosine_of_", name)] = off_diagonal.cosine;
    metrics[absl::StrCat("off_diagonal_share_of_", name)] = off_diagonal.share;
  }
  return absl::OkStatus();
}

const bool kRegistered = RegisterProbeKind({
    .name = "corpus_symmetry",
    .summary = "How little the pairs of tokens in the training text depend on their positions.",
    .options = {{"length", OptionType::kInt, "32", "Tokens in a window.", 4, 128},
                {"windows", OptionType::kInt, "20000", "Training examples to read.", 256, 1e5},
                {"tokens", OptionType::kInt, "256", "Only the commonest so many count.", 2, 512}},
    .check = CheckCorpusSymmetry,
    .passes = [](const Options& options,
                 const TrainingConfig&) { return 0.2 * options.Int("windows"); },
    .measure = MeasureCorpusSymmetry,
});

}  // namespace
}  // namespace ablate
