#include "tasks/tokenizers/splitter.h"

#include "base/text/unicode.h"

namespace ablate {
namespace {

size_t FirstByte(std::string_view /*text*/) { return 1; }

size_t FirstCharacter(std::string_view text) { return CharacterBoundary(text, 1); }

size_t FirstWord(std::string_view text) {
  const size_t start = text.size() > 1 && text[0] == ' ' && text[1] != ' ' ? 1 : 0;
  size_t end = start;
  while (StartsWithWordCharacter(text.substr(end))) end = CharacterBoundary(text, end + 1);
  return end > start ? end : CharacterBoundary(text, start + 1);
}

template <size_t (*kFirstPiece)(std::string_view)>
class RuleSplitter : public Splitter {
 public:
  void Split(std::string_view line, Sink sink) const final {
    while (!line.empty()) {
      const size_t size = kFirstPiece(line);
      sink(line.substr(0, size));
      line.remove_prefix(size);
    }
  }
};

class AllBytesSplitter final : public RuleSplitter<FirstByte> {
 public:
  std::vector<std::string> Alphabet() const override {
    std::vector<std::string> bytes(256);
    for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(i);
    return bytes;
  }
};

}  // namespace

std::unique_ptr<Splitter> ByteSplitter() { return std::make_unique<AllBytesSplitter>(); }

std::unique_ptr<Splitter> CharacterSplitter() {
  return std::make_unique<RuleSplitter<FirstCharacter>>();
}

std::unique_ptr<Splitter> WordSplitter() { return std::make_unique<RuleSplitter<FirstWord>>(); }

}  // namespace ablate
