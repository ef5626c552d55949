// No text of a chat is dropped, and one that is too long keeps its question.

#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tasks/text/text_task.h"
#include "tests/tasks/support.h"

namespace ablate {
namespace {

// Forty chats, in which # is the row's number and ' a double quote.
std::string Chats(std::string_view turns) {
  std::string rows;
  for (int row = 100; row < 140; ++row) {
    rows += absl::StrReplaceAll(absl::StrCat("{'m': [", turns, "], 'label': ", row % 2, "}\n"),
                                {{"#", absl::StrCat(row)}, {"'", "\""}});
  }
  return "tokenizer: bytes, data: " + WriteScratch("chats.jsonl", rows);
}

std::string FirstRow(std::string_view kind, const std::string& options) {
  const auto task = MakeTask(kind, options);
  const SeenRow row =
      RowsOf(task->TrainingBatch(Random(0), 0, 1), task->info().shape.prediction)[0];
  std::string text = dynamic_cast<const TextTask&>(*task).tokenizer()->Decode(row.tokens);
  std::ranges::replace_if(text, absl::ascii_isdigit, '#');
  return absl::StrReplaceAll(text, {{"\uFFFD", "|"}});
}

TEST(ChatTest, EveryLayoutGivesThePlainChat) {
  for (const auto& [kind, fields] :
       {std::pair("language_model", ", text: m"), {"seq2seq", ", source: m, target: m"}}) {
    const auto seen = [&](std::string_view turn) {
      const auto with = [turn](const char* role, const char* text) {
        return absl::StrReplaceAll(turn, {{"ROLE", role}, {"TEXT", text}});
      };
      return Fingerprint(*MakeTask(
          kind, Chats(with("user", "say #") + "," + with("assistant", "it is #")) + fields));
    };
    const std::string plain = seen("{'role': 'ROLE', 'content': 'TEXT'}");
    for (const char* turn :
         {"{'role': 'ROLE', 'content': [{'type': 'text', 'value': 'TEXT'}]}",
          "{'role': 'ROLE', 'content': [{'type': 'text', 'body': 'TEXT'}]}",
          "{'role': 'ROLE', 'content': [{'type': 'text', 'text': {'value': 'TEXT', 'annotations': "
          "[]}}]}",
          "{'role': 'ROLE', 'content': [{'type': 'image', 'value': 'a.png'}, {'text': 'TEXT', "
          "'image': null}]}",
          "{'role': 'ROLE', 'content': [{'type': 'image_url', 'image_url': {'url': 'a.png'}}, "
          "'TEXT'], 'tool_calls': null}",
          "{'role': 'ROLE', 'content': [{'type': 'tool_result', 'content': [{'text': 'TEXT'}]}]}",
          "{'role': 'ROLE', 'parts': [{'text': 'TEXT'}]}",
          "{'author': {'role': 'ROLE'}, 'content': {'content_type': 'text', 'parts': ['TEXT']}}",
          "{'from': 'ROLE', 'value': 'TEXT'}, null", "{'speaker': 'ROLE', 'text': 'TEXT'}"}) {
      EXPECT_EQ(seen(turn), plain) << turn;
    }
  }
}

TEST(ChatTest, ACallOfAToolIsTheAnswer) {
  EXPECT_EQ(
      FirstRow("seq2seq", Chats("{'role': 'user', 'content': '#'}, {'role': 'assistant', "
                                "'content': null, 'tool_calls': [{'name': 'add', 'id': null}]}") +
                              ", source: m, target: m"),
      R"(user: ###|[{"name":"add"}])");
}

TEST(ChatTest, ALongOneLosesItsOldestTurns) {
  const std::string filler(80, 'x');
  const std::string opening =
      "{'role': 'user', 'content': '" + filler + "'}, {'role': 'assistant', 'content': 'noted'}, ";
  const std::string answer = ", {'role': 'assistant', 'content': '#'}";
  const std::string question = "{'role': 'user', 'content': 'repeat #'}";
  EXPECT_EQ(FirstRow("seq2seq",
                     Chats(opening + question + answer) + ", source: m, target: m, length: 22"),
            "noted user: repeat ###|###");
  EXPECT_EQ(FirstRow("classification", Chats(opening + question) + ", text: m, length: 17"),
            "user: repeat ###|");
  const std::string long_turn = "{'role': 'user', 'content': 'Who? " + filler + " Is it #?'}";
  EXPECT_EQ(FirstRow("seq2seq",
                     Chats(opening + long_turn + answer) + ", source: m, target: m, length: 24"),
            "user: Who? xx Is it ###?|###");
}

TEST(ChatTest, ASourceThatHoldsItsAnswerIsRefused) {
  EXPECT_SAYS(
      Refusal(
          "seq2seq",
          Chats(
              "{'role': 'user', 'content': 'say #'}, {'role': 'assistant', 'content': 'it is #'}") +
              ", source: m.content, target: m.-1.content"),
      "gives it away");
}

}  // namespace
}  // namespace ablate
