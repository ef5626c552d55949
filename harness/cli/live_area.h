#ifndef HARNESS_CLI_LIVE_AREA_H_
#define HARNESS_CLI_LIVE_AREA_H_

#include <string>
#include <vector>

namespace ablate {

// The last lines of a terminal on standard error, which are drawn again and again.
class LiveArea {
 public:
  LiveArea();
  LiveArea(const LiveArea&) = delete;
  LiveArea& operator=(const LiveArea&) = delete;
  ~LiveArea() { Show({}); }

  bool on_terminal() const { return on_terminal_; }
  int height() const;

  // Replaces what it shows, cutting each line to the terminal's width. Does nothing elsewhere.
  void Show(const std::vector<std::string>& lines);

  std::string Bar(double share) const;

 private:
  bool on_terminal_;
  size_t shown_ = 0;
};

}  // namespace ablate

#endif  // HARNESS_CLI_LIVE_AREA_H_
