#include "tasks/data/guards/passage_scanner.h"

#include <algorithm>
#include <cstring>

#include "base/text/unicode.h"
#include "base/text_encoding.h"

namespace ablate {
namespace {

// A hash is the polynomial of its symbols in this number, modulo 2^64.
constexpr uint64_t kHashBase = 0x9E3779B97F4A7C15;
constexpr size_t kMinLineSymbols = 24;  // shorter lines, such as headings, recur innocently

// FoldCharacter, of those that UTF-8 writes in one or two bytes.
const std::array<uint16_t, 0x800>& CommonFolds() {
  static const auto kFolds = [] {
    std::array<uint16_t, 0x800> folds;
    for (size_t code = 0; code < folds.size(); ++code)
      folds[code] = FoldCharacter(static_cast<int32_t>(code));
    return folds;
  }();
  return kFolds;
}

// A byte's part of the code that it starts. One that starts none counts as a space, and is skipped.
struct CodeStart {
  uint16_t high, next_mask;
};
constexpr std::array<CodeStart, 0xE0> kCodeStarts = [] {
  std::array<CodeStart, 0xE0> starts{};
  for (size_t byte = 0; byte < starts.size(); ++byte) {
    starts[byte] =
        byte < 0xC0 ? CodeStart(byte < 0x80 ? byte : ' ', 0) : CodeStart((byte & 0x1F) << 6, 0x3F);
  }
  return starts;
}();

uint64_t KeyOfHash(uint64_t hash) { return (hash ^ hash >> 32) * kHashBase; }

}  // namespace

PassageRule PassageRule::For(bool ids, size_t symbols, size_t bytes) {
  return {ids, symbols, std::clamp<size_t>(bytes >> (ids ? 22 : 20), 1, 64)};
}

PassageScanner::PassageScanner(PassageRule rule, Sink sink) : rule_(rule), sink_(sink) {
  for (size_t i = 0; i < rule.symbols; ++i) power_ *= kHashBase;
  prefix_hashes_[0] = 0;
}

void PassageScanner::Scan(std::string_view document) {
  limit_ = document.data() + document.size();
  if (rule_.ids) return sink_({Excerpt::Kind::kDocument, KeyOfHash(ScanLine(document)), document});
  const bool has_lines = document.find('\n') < document.size() - 1;
  for (std::string_view rest = document; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    const size_t before = count_;
    const uint64_t key = KeyOfHash(ScanLine(line));
    if (count_ == before || !has_lines) continue;
    sink_({count_ - before < kMinLineSymbols ? Excerpt::Kind::kShortLine : Excerpt::Kind::kLine,
           key, line});
  }
  const uint64_t hash = prefix_hashes_[count_ % kRing];
  ClosePassages();
  if (hash != 0) sink_({Excerpt::Kind::kDocument, KeyOfHash(hash), document});
}

uint64_t PassageScanner::ScanLine(std::string_view line) {
  uint64_t hash = 0;
  while (!line.empty()) HashUpTo(rule_.ids ? ReadIds(line) : ReadCharacters(line), hash);
  return hash;
}

// These two take a chunk of symbols from the start, and return the count with those.
size_t PassageScanner::ReadIds(std::string_view& bytes) {
  size_t count = count_;
  for (; count < count_ + kChunk && !bytes.empty(); ++count, bytes.remove_prefix(sizeof(int32_t))) {
    std::memcpy(&symbols_[count % kRing], bytes.data(), sizeof(int32_t));
    ++symbols_[count % kRing];  // 0 would leave no mark on a hash
    places_[count % kRing] = bytes.data();
  }
  return count;
}

size_t PassageScanner::ReadCharacters(std::string_view& text) {
  const std::array<uint16_t, 0x800>& folds = CommonFolds();
  const char* next = text.data();
  const char* const end = next + text.size();
  size_t count = count_;
  // Characters of one and two bytes take no branch, which mixed text would mispredict.
  for (const char* const stop = next + std::min(text.size(), kChunk); next < stop;) {
    places_[count % kRing] = next;
    const uint32_t byte = *next & 0xFF;
    uint32_t symbol = 0;
    if (byte >= 0xE0) [[unlikely]] {
      std::string_view rest(next, end);
      symbol = FoldCharacter(TakeCodePoint(rest));
      next = rest.data();
    } else {
      const char second = ++next < end ? *next : '\0';
      symbol = folds[kCodeStarts[byte].high | (second & kCodeStarts[byte].next_mask)];
    }
    symbols_[count % kRing] = symbol;
    count += symbol != 0 ? 1 : 0;
  }
  text = {next, end};
  return count;
}

void PassageScanner::HashUpTo(size_t end, uint64_t& line_hash) {
  const size_t length = rule_.symbols;
  const uint64_t power = power_;
  uint64_t prefix = prefix_hashes_[count_ % kRing];
  uint64_t line = line_hash;
  size_t expiry = least_ == 0 ? 0 : least_ + rule_.window;
  uint64_t least = least_ == 0 ? 0 : passage_hashes_[least_ % kRing];
  for (size_t count = count_ + 1; count <= end; ++count) {
    const uint32_t symbol = symbols_[(count - 1) % kRing];
    line = (line + symbol) * kHashBase;
    prefix_hashes_[count % kRing] = prefix = (prefix + symbol) * kHashBase;
    if (count < length) continue;
    const uint64_t hash = passage_hashes_[count % kRing] =
        prefix - prefix_hashes_[(count - length) % kRing] * power;
    if (hash >= least && count < expiry) continue;
    MoveWindow(count);
    expiry = least_ + rule_.window;
    least = passage_hashes_[least_ % kRing];
  }
  count_ = end;
  line_hash = line;
}

// The passage that ends at `end` is less than the least, or the least has left the window.
void PassageScanner::MoveWindow(size_t end) {
  const size_t first = std::max(rule_.symbols, end + 1 - std::min(end, rule_.window));
  if (least_ > 0) GivePassage(end - 1);
  size_t best = end;
  uint64_t least = passage_hashes_[end % kRing];
  for (size_t other = least_ < first ? first : end; other < end; ++other) {
    const uint64_t hash = passage_hashes_[other % kRing];
    best = hash < least ? other : best;
    least = std::min(hash, least);
  }
  least_ = best;
  from_ = first - rule_.symbols;
}

void PassageScanner::GivePassage(size_t end) {
  const std::string_view last(places_[(end - 1) % kRing], limit_);
  const size_t size = rule_.ids ? sizeof(int32_t) : CharacterBoundary(last, 1);
  sink_({Excerpt::Kind::kPassage,
         KeyOfHash(passage_hashes_[least_ % kRing]),
         {places_[from_ % kRing], last.data() + size}});
}

void PassageScanner::ClosePassages() {
  if (least_ > 0) GivePassage(count_);
  count_ = least_ = prefix_hashes_[0] = 0;
}

}  // namespace ablate
