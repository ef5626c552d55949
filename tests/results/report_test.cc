#include <gtest/gtest.h>

#include <cstdio>

#include "absl/strings/str_split.h"
#include "base/json.h"
#include "results/document/document.h"
#include "results/document/wording.h"
#include "results/report/exports.h"
#include "results/report/publish.h"
#include "tests/results/fake_study.h"
#include "tests/results/support.h"

namespace ablate {
namespace {

const Report& Everything() {
  static const Report kReport = [] {
    FakeStudy study(testing::TempDir() + "/everything");
    FillWithEverything(8, 2, 3, study);
    return study.Load();
  }();
  return kReport;
}

std::string Rendered(std::string_view format) { return RenderReport(Everything(), format).value(); }

void ExpectFitsTerminal(const std::string& text) {
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    EXPECT_LE(DisplayWidth(line), 100) << line;
  }
}

TEST(Wording, Numbers) {
  EXPECT_EQ(FormatPrefixed(108'400), "108k");
  EXPECT_EQ(FormatPrefixed(999'600), "1.00M");
  EXPECT_EQ(FormatPrefixed(9.996), "10.0");
  EXPECT_EQ(FormatChange(0.875), "-12%");
  EXPECT_EQ(DisplayWidth("中e\u0301±"), 4);
}

TEST(Text, FitsEndsWithFindingsAndHasColourOnlyOnRequest) {
  const std::string text = Rendered("text");
  ExpectFitsTerminal(text);
  EXPECT_FALSE(Holds(text, "\x1b"));
  EXPECT_TRUE(Holds(RenderReport(Everything(), "text", true).value(), "\x1b[32mbetter"));
  const std::string findings = text.substr(text.find("Findings"));
  EXPECT_TRUE(Holds(findings, "lightweight_conv does not clear the floor; switch diverged"));
  EXPECT_TRUE(Holds(findings, "a screen"));
  EXPECT_TRUE(Holds(findings, "ablate confirm"));
}

TEST(Text, NoNumberIsBrokenHoweverWideTheTable) {
  const std::string number = "-1234.567 [-2345.678, +3456.789]";
  for (const int name : {4, 18, 70}) {
    for (const size_t numbers : {2, 3, 7}) {
      DocumentTable table = {.columns = {{"variant", false}}, .rows = {{{std::string(name, 'a')}}}};
      table.columns.resize(1 + numbers, {"difference"});
      table.rows[0].resize(1 + numbers, {number});
      const std::string text = RenderText({"", {{.table = table}}}, false);
      ExpectFitsTerminal(text);
      EXPECT_EQ(std::vector<std::string>(absl::StrSplit(text, number)).size(), 1 + numbers) << text;
      EXPECT_TRUE(Holds(text, std::string(name, 'a')));
    }
  }
}

TEST(Text, ATieOnEverySeedIsNotFoundEquivalent) {
  FakeStudy study(ScratchPath());
  study.AddTask("easy", "accuracy");
  study.AddRow("base", {1, 1, 1});
  study.AddRow("same", {1, 1, 1});
  EXPECT_TRUE(Holds(RenderReport(study.Load(), "text", false).value(),
                    "On easy, at a learning rate of 0.003 that was not tuned, the task cannot tell "
                    "same from base."));
}

TEST(Markdown, SaysHowToRepeatAConfirmation) {
  FakeStudy study(ScratchPath());
  study.AddTask("text");
  study.AddRow("base", {2, 2.1});
  study.AddConfirmation({2, 2.1, 2.2, 2});
  study.AddRow("lucky", {1.9, 1.95});
  study.AddConfirmation({2, 2.2, 2.1, 2.1});
  study.AddRow("poor", {3, 3.2});
  EXPECT_TRUE(Holds(RenderReport(study.Load(), "md").value(),
                    "ablate confirm FOLDER --variants lucky --seeds 4"));
}

TEST(Text, LongNamesAndControlCharactersAreContained) {
  FakeStudy study(ScratchPath());
  study.AddTask(std::string(150, 't'));
  study.AddRow("base", {2e9, 3e9});
  study.AddRow(std::string(130, 'v') + "\x1b[2J\n中中", {1, 2}).steps = 77;
  const std::string text = RenderReport(study.Load(), "text").value();
  ExpectFitsTerminal(text);
  EXPECT_FALSE(Holds(text, "\x1b"));
}

TEST(Text, AWrappedCommandMeansTheSameToAShell) {
  const std::string word = std::string(85, 'a') + " " + std::string(120, 'b');
  const std::string text = RenderText({"", {{.command = "printf %s '" + word + "'\\''c'"}}}, false);
  ExpectFitsTerminal(text);
  FILE* shell = popen(text.c_str(), "r");  // NOLINT(bugprone-command-processor): it is the test
  std::string printed(300, '\0');
  printed.resize(std::fread(printed.data(), 1, printed.size(), shell));
  EXPECT_EQ(pclose(shell), 0);
  EXPECT_EQ(printed, word + "'c");
}

TEST(JsonReport, HoldsTheContractsFieldsAtFullPrecision) {
  FakeStudy study(ScratchPath());
  study.AddTask("text");
  study.AddRow("base", {0.1 + 0.2, 1, 2});
  study.AddRow("rope", {0.5, 1.5, 2.75});
  study.AddRow("wild", {0.5, kDiverges, 2.75});
  const Json::Array rows = *Json::Parse(ReportAsJson(study.Load())).value()["rows"].array();
  EXPECT_EQ(rows.at(0)["values"], Json(Json::Array{0.1 + 0.2, 1.0, 2.0}));
  for (const char* key : {"task", "variant", "metric", "status", "values", "mean", "delta", "ci",
                          "p_adjusted", "verdict", "parameters", "flops_per_step", "step_ms"}) {
    EXPECT_FALSE(rows.at(1)[key].is_null()) << key;
  }
  EXPECT_EQ(rows.at(2)["values"].Compact(), "[0.5,null,2.75]");
  EXPECT_EQ(rows[2]["status"], Json("diverged"));
  EXPECT_TRUE(rows[2]["mean"].is_null());
}

TEST(Formats, NoCellIsEverNan) {
  FakeStudy study(ScratchPath());
  const std::vector<std::vector<double>> baselines = {
      {1}, {1, 1, 1}, {0, 0, 0}, {kDiverges, kDiverges}, {kNotRun}, {1e200, -1e200, 0}};
  for (const std::vector<double>& baseline : baselines) {
    study.AddTask(std::to_string(study.plan.tasks.size()));
    study.AddRow("base", baseline);
    study.AddRow("same", baseline);
    study.AddRow("constant", {0.5, 0.5, 0.5});
    study.AddRow("wild", {kDiverges, 1, 1});
  }
  const Report report = study.Load();
  std::string all = ForestPlotSvg(report);
  for (const char* format : {"text", "md", "csv", "json", "latex"}) {
    all += RenderReport(report, format).value();
  }
  for (const std::string_view word : absl::StrSplit(all, absl::ByAnyChar(" \n\",[]+-|$"))) {
    ASSERT_TRUE(word != "nan" && word != "inf");
  }
  EXPECT_TRUE(Holds(all, "No variant is shown to be better than base"));
  EXPECT_FALSE(Holds(all, "is better than base") || Holds(all, "are better than base"));
}

TEST(Formats, NamesStayText) {
  EXPECT_TRUE(Holds(Rendered("md"), R"(| =x\|&lt;/script>&lt;b>\_%&amp;\#\$\\\~"中 |)"));
  EXPECT_TRUE(Holds(Rendered("csv"), R"(,"'=x|</script><b>_%&#$\~""中",)"));
  EXPECT_TRUE(Holds(Rendered("latex"), R"(\textgreater{}\_\%\&\#\$\textbackslash{})"));
  EXPECT_FALSE(Holds(Rendered("html"), "</script><b>"));
  EXPECT_FALSE(Holds(ForestPlotSvg(Everything()), "<b>"));
  EXPECT_EQ(RenderMarkdown({"t", {{.title = "s", .notes = {"1. [a](b) no_position", "- x"}}}}),
            "# t\n\n## s\n\n- 1\\. [a\\](b) no_position\n- \\- x\n");
}

TEST(Files, AreWrittenUnderFixedNames) {
  Report report = Everything();
  report.suite = report.tables[0].task.name = "../escape";
  ASSERT_TRUE(WriteReportFiles(report, ScratchPath()).ok());
  for (const char* name :
       {"report.csv", "report.json", "report.tex", "report.html", "forest.svg"}) {
    EXPECT_TRUE(Holds(ReadFile(ScratchPath() + "/" + name).value(), "../escape")) << name;
  }
  EXPECT_TRUE(Holds(ReadFile(ScratchPath() + "/report.md").value(), "](forest.svg)"));
  EXPECT_TRUE(Holds(RenderReport(report, "htm").status().message(), "'html'"));
}

}  // namespace
}  // namespace ablate
