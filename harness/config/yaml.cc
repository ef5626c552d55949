#include "harness/config/yaml.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/text_encoding.h"
#include "yaml-cpp/eventhandler.h"
#include "yaml-cpp/exceptions.h"
#include "yaml-cpp/parser.h"

namespace ablate {
namespace {

constexpr std::string_view kMergeKey = "<<";
constexpr int kMaxEmptyDocuments = 8;

// Follows the text, as a comment. The parser lets an open quote run to the end, and take this in.
constexpr std::string_view kEndMark = "#\x01\x02\x03";

absl::Status ErrorAt(std::string_view file, int line, std::string_view cause) {
  return Node{.file = std::string(file), .line = line}.Error(cause);
}

// Builds nodes from the parser's events, so that limits hold before anything large is made. An
// exception is the only way to stop the parser; ParseYaml catches it.
class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view file, const std::string& text)
      : root_{.file = std::string(file), .line = 1},
        source_(std::make_shared<const std::string>(text)) {}

  Node TakeRoot() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    mark_ = mark;
    anchors_.clear();
    if (++documents_ > kMaxEmptyDocuments) Refuse("stray text, or too many documents");
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Finish(Start(Node::Kind::kNull, mark, ""), anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node node = Start(Node::Kind::kScalar, mark, tag);
    if (absl::StrContains(value, kEndMark)) Refuse("a quote opens here and never closes");
    if (!IsUtf8(value) || value.find('\0') != std::string::npos) {
      Refuse("an escape that is not text; write a path with backslashes in 'single quotes'");
    }
    node.text = value;
    node.quoted = tag == "!";
    node.source = source_;
    node.source_offset = mark.pos;
    Finish(std::move(node), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    mark_ = mark;
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) Refuse("an alias inside its own anchor makes a cycle");
    Node copy = Copy(found->second);
    copy.line = mark.line + 1;
    Finish(std::move(copy), YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open_.push_back({.node = Start(Node::Kind::kList, mark, tag), .anchor = anchor});
  }
  void OnSequenceEnd() override { Close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open_.push_back({.node = Start(Node::Kind::kMap, mark, tag), .anchor = anchor});
  }
  void OnMapEnd() override { Close(); }

 private:
  // A list or a map whose end has not come yet.
  struct Collection {
    Node node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::optional<Node> key;  // awaiting its value
    std::map<std::string, int> key_lines;
    Node merged;  // the value of `<<`
  };

  [[noreturn]] void Refuse(const std::string& cause) const { throw YAML::Exception(mark_, cause); }

  void Count(const Node& node, size_t depth) {
    if (depth >= kMaxYamlDepth) Refuse(absl::StrCat("nested over ", kMaxYamlDepth, " deep"));
    bytes_ += node.text.size() + node.key.size();
    if (++values_ > kMaxYamlValues || bytes_ > kMaxYamlBytes) {
      Refuse(absl::StrCat("too large with its aliases written out: the limits are ", kMaxYamlValues,
                          " values and ", kMaxYamlBytes >> 20, " MiB"));
    }
    for (const Node& child : node.children) Count(child, depth + 1);
  }

  Node Copy(const Node& node) {
    Count(node, open_.size());
    return node;
  }

  Node Start(Node::Kind kind, const YAML::Mark& mark, const std::string& tag) {
    mark_ = mark;
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
      Refuse(absl::StrCat("the tag ", tag, " has no meaning here"));
    }
    Node node = {.kind = kind, .file = root_.file, .line = mark.line + 1};
    Count(node, open_.size());
    return node;
  }

  void Finish(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = Copy(node);
    if (open_.empty()) {
      if (node.IsNull()) return;
      mark_.line = node.line - 1;
      if (!root_.IsNull()) Refuse("a second YAML document starts here; a file holds one");
      root_ = std::move(node);
    } else if (open_.back().node.IsList()) {
      open_.back().node.children.push_back(std::move(node));
    } else {
      AddToMap(open_.back(), std::move(node));
    }
  }

  void AddToMap(Collection& map, Node node) {
    if (!map.key) {
      if (!node.IsScalar()) Refuse("a key must be plain text");
      const auto [first, is_new] = map.key_lines.emplace(node.text, node.line);
      if (!is_new) {
        Refuse(absl::StrCat("duplicate key '", node.text, "', first on line ", first->second));
      }
      map.key = std::move(node);
      return;
    }
    node.key = map.key->text;
    node.line = map.key->line;
    map.key.reset();
    if (node.key == kMergeKey) {
      map.merged = std::move(node);
    } else {
      map.node.children.push_back(std::move(node));
    }
  }

  // A map's own keys win over merged ones, and an earlier merged map over a later.
  void Close() {
    Collection closed = std::move(open_.back());
    open_.pop_back();
    for (const Node& source : closed.merged.Items()) {
      mark_.line = source.line - 1;
      if (!source.IsMap()) Refuse("<< takes a mapping or a list of mappings");
      for (const Node& entry : source.children) {
        if (closed.key_lines.emplace(entry.key, entry.line).second) {
          closed.node.children.push_back(Copy(entry));
        }
      }
    }
    Finish(std::move(closed.node), closed.anchor);
  }

  Node root_;
  std::shared_ptr<const std::string> source_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  YAML::Mark mark_;
  int documents_ = 0;
  size_t values_ = 0;
  size_t bytes_ = 0;
};

// The parser takes some control characters for the end of the file.
absl::Status CheckCharacters(std::string_view text, std::string_view file) {
  int line = 1;
  for (const char c : text) {
    line += c == '\n';
    if (absl::ascii_iscntrl(c) && c != '\n' && c != '\t') {
      return ErrorAt(file, line, absl::StrCat("control character ", static_cast<int>(c)));
    }
  }
  return absl::OkStatus();
}

std::string_view HintAtLine(std::string_view text, int line) {
  for (const std::string_view content : absl::StrSplit(text, '\n')) {
    if (--line > 0) continue;
    const std::string_view indent = content.substr(0, content.find_first_not_of(" \t"));
    if (indent.find('\t') != std::string_view::npos) return " (indent with spaces, not tabs)";
    if (content.starts_with("```")) return " (remove the Markdown fence)";
    if (content.find("\u00A0") != std::string_view::npos) return " (a no-break space is no space)";
    break;
  }
  return "";
}

}  // namespace

absl::StatusOr<Node> ParseYaml(std::string_view text, std::string_view file) {
  if (text.size() > kMaxYamlBytes) {
    return ErrorAt(file, 0, absl::StrCat("larger than ", kMaxYamlBytes >> 20, " MiB"));
  }
  ABSL_ASSIGN_OR_RETURN(const std::string decoded, DecodeText(std::string(text), file));
  ABSL_RETURN_IF_ERROR(CheckCharacters(decoded, file));
  std::istringstream stream(
      absl::StrCat(decoded, decoded.ends_with('\n') ? "" : "\n", kEndMark, "\n"));
  TreeBuilder builder(file, decoded);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    const int64_t lines = std::ranges::count(decoded, '\n') + 1;
    const int line = std::clamp<int64_t>(error.mark.line + 1, 1, lines);
    return ErrorAt(file, line, absl::StrCat(error.msg, HintAtLine(decoded, line)));
  }
  return builder.TakeRoot();
}

}  // namespace ablate
