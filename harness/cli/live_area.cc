#include "harness/cli/live_area.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "indicators/progress_bar.hpp"
#include "results/document/wording.h"

namespace ablate {
namespace {

winsize TerminalSize() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0
             ? size
             : winsize{.ws_row = 24, .ws_col = 80};
}

}  // namespace

LiveArea::LiveArea() {
  const char* const kind = std::getenv("TERM");
  on_terminal_ =
      isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

int LiveArea::height() const { return TerminalSize().ws_row - 1; }

void LiveArea::Show(const std::vector<std::string>& lines) {
  if (!on_terminal_ || (shown_ == 0 && lines.empty())) return;
  std::string text = shown_ > 1 ? absl::StrCat("\r\033[", shown_ - 1, "A") : "\r";
  shown_ = 0;
  for (const std::string& line : lines) {
    if (shown_++ > 0) text += "\033[K\n";
    int64_t room = TerminalSize().ws_col - 1;
    const std::string printable = Printable(line);
    for (const std::string_view character : CodePoints(printable)) {
      if ((room -= DisplayWidth(character)) >= 0) text += character;
    }
  }
  std::cerr << text + "\033[J";
}

// The library pads to the width of standard output, which may be a file, so it draws to a string.
std::string LiveArea::Bar(double share) const {
  namespace option = indicators::option;
  constexpr int kSteps = 1000;
  std::ostringstream stream;
  indicators::ProgressBar bar{option::BarWidth{std::clamp(TerminalSize().ws_col - 55, 5, 40)},
                              option::MaxProgress{kSteps}, option::Stream{stream}};
  bar.set_progress(static_cast<size_t>(std::clamp(share, 0.0, 1.0) * kSteps));
  return std::string(absl::StripAsciiWhitespace(stream.str()));
}

}  // namespace ablate
