#include "harness/sweep/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "harness/sweep/amounts.h"
#include "indicators/progress_bar.hpp"

namespace ablate {
namespace {

constexpr double kRedrawSeconds = 0.1;
constexpr double kQuietLogSeconds = 60;
constexpr double kLeastSecondsToForecast = 3;
constexpr std::string_view kEraseLine = "\r\033[K";

bool IsTerminal() {
  const char* const kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

int TerminalColumns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

// The library pads to the width of standard output, which may be a file, so it draws to a string.
std::string Bar(double share, int columns) {
  namespace option = indicators::option;
  constexpr int kSteps = 1000;
  std::ostringstream stream;
  indicators::ProgressBar bar{option::BarWidth{columns}, option::MaxProgress{kSteps},
                              option::Stream{stream}};
  bar.set_progress(static_cast<size_t>(share * kSteps));
  return std::string(absl::StripAsciiWhitespace(stream.str()));
}

}  // namespace

Progress::Progress() : on_terminal_(IsTerminal()) {}

void Progress::Say(std::string_view line) {
  EraseBar();
  std::cerr << absl::StrCat(line, "\n");
}

void Progress::Begin(std::string_view stage, int64_t jobs, double work) {
  stage_ = stage;
  jobs_ = jobs;
  work_ = work;
  jobs_done_ = 0;
  work_done_ = 0;
  since_start_ = since_shown_ = {};
  if (on_terminal_ && jobs > 0) DrawBar();
}

void Progress::SetRemaining(int64_t jobs, double work) {
  jobs_ = jobs_done_ + jobs;
  work_ = work_done_ + work;
}

void Progress::Advance(double work) {
  work_done_ += work;
  if (since_shown_.seconds() < (on_terminal_ ? kRedrawSeconds : kQuietLogSeconds)) return;
  since_shown_ = {};
  if (on_terminal_) {
    DrawBar();
  } else {
    Say(absl::StrFormat("[%d/%d] %s%s", jobs_done_, jobs_, stage_, Remaining()));
  }
}

void Progress::FinishJob(std::string_view line, bool important) {
  ++jobs_done_;
  if (line.empty() || (on_terminal_ && !important)) return;
  since_shown_ = {};
  Say(absl::StrFormat("[%d/%d] %s", jobs_done_, jobs_, line));
}

void Progress::EraseBar() {
  if (bar_shown_) std::cerr << kEraseLine;
  bar_shown_ = false;
}

std::string Progress::Remaining() const {
  const double seconds = since_start_.seconds();
  if (seconds < kLeastSecondsToForecast || work_done_ <= 0 || work_done_ >= work_) return "";
  return absl::StrCat(", about ", FormatSeconds(seconds * (work_ / work_done_ - 1)), " left");
}

void Progress::DrawBar() {
  const double share = work_ > 0 ? std::clamp(work_done_ / work_, 0.0, 1.0) : 0;
  const int columns = TerminalColumns();
  const std::string line =
      absl::StrFormat("%s %s %3.0f%%  %d/%d%s", stage_, Bar(share, std::clamp(columns - 55, 5, 40)),
                      100 * share, jobs_done_, jobs_, Remaining());
  std::cerr << absl::StrCat(kEraseLine, line.substr(0, columns - 1));
  bar_shown_ = true;
}

}  // namespace ablate
