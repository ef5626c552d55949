#ifndef BASE_PROCESS_LINE_CHANNEL_H_
#define BASE_PROCESS_LINE_CHANNEL_H_

#include <optional>
#include <string>
#include <string_view>

namespace ablate {

// One end of a socket or a pipe that carries lines of text. It owns its descriptor.
class LineChannel {
 public:
  // In what a program prints, a carriage return ends a line too, and so does a length of 64 KB.
  enum class Content : bool { kMessages, kPrinted };

  LineChannel(int descriptor, Content content) : descriptor_(descriptor), content_(content) {}
  LineChannel(const LineChannel&) = delete;
  LineChannel& operator=(const LineChannel&) = delete;
  ~LineChannel();

  // On a socket. Does nothing if the other end has gone.
  void Send(std::string_view line) const;

  // Waits for a line. Absent once the other end has gone.
  std::optional<std::string> Receive() { return NextLine(/*wait=*/true); }

  // A line that has already arrived, if any.
  std::optional<std::string> Poll() { return NextLine(/*wait=*/false); }

  // For poll(2), which ignores the -1 that it is once the other end has gone.
  int descriptor() const { return closed_ ? -1 : descriptor_; }

 private:
  std::optional<std::string> NextLine(bool wait);

  int descriptor_;
  Content content_;
  bool closed_ = false;
  std::string buffer_;
  size_t start_ = 0;  // of what is unread
};

}  // namespace ablate

#endif  // BASE_PROCESS_LINE_CHANNEL_H_
