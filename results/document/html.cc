// Renders a document as one HTML page. It reads whole without the scripts of page/, which add the
// filter, sorting, tooltips, details and saving.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/embedded.h"
#include "results/document/charts/draw.h"
#include "results/document/document.h"
#include "results/document/html_section.h"
#include "results/document/wording.h"

namespace ablate {
namespace {

using html::Element;
using svg::Attribute;
using svg::Class;

// The policy forbids every request.
constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:;
  style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<link rel="icon" href="data:,">
)";

constexpr std::string_view kOverlays = R"(<dialog aria-labelledby="details-title"><header>
<h2 id="details-title"></h2><form method="dialog"><button aria-label="Close">×</button></form>
</header><nav></nav><div class="details"></div></dialog>
<div id="tooltip" role="tooltip" popover="manual"></div>
)";

// Those under page/, joined in the order of their names.
std::string Assets(std::string_view extension) {
  std::string joined;
  for (const EmbeddedFile& file : EmbeddedFiles("results/document/page/")) {
    if (file.path.ends_with(extension)) absl::StrAppend(&joined, file.content, "\n");
  }
  return joined;
}

std::string Switch(std::string_view name, std::string_view value, std::string_view label,
                   Tone tone) {
  return absl::StrCat("<label", Class(ToneClass(tone)), R"(><input type="checkbox")",
                      Attribute("name", name), Attribute("value", value), ">", EscapeXml(label),
                      "</label>");
}

// A switch for each tag that some subject has.
std::string FacetSwitches(const Facet& facet, const std::vector<Subject>& subjects) {
  std::string switches;
  for (const chart::KeyEntry& tag : facet.tags) {
    const auto has_it = [&](const Subject& subject) {
      return std::ranges::any_of(subject.tags, [&](const auto& own) {
        return own.first == facet.name && own.second == tag.text;
      });
    };
    if (std::ranges::any_of(subjects, has_it))
      switches += Switch(facet.name, tag.text, tag.text, tag.tone);
  }
  if (switches.empty()) return "";
  return absl::StrCat(R"(<span class="facet" role="group")", Attribute("aria-label", facet.name),
                      ">", Element("span", facet.name, Class("muted")), switches, "</span>");
}

std::string Toolbar(const Document& document) {
  std::string out = R"(<div id="toolbar"><nav>)";
  for (size_t i = 0; i < document.sections.size(); ++i) {
    if (document.sections[i].minor) continue;
    out += Element("a", document.sections[i].title, absl::StrCat(" href=\"#s", i, "\""));
  }
  out += "</nav>\n";
  if (document.subjects.empty()) return out + "</div>\n";
  const std::string prompt = absl::StrCat("Filter ", document.subject_noun, "s: a, b");
  absl::StrAppend(&out, R"(<form id="filters" autocomplete="off")",
                  Attribute("data-noun", document.subject_noun),
                  R"(><span class="facet"><input id="filter" name="q" type="search")",
                  Attribute("placeholder", prompt), Attribute("aria-label", prompt), ">",
                  Switch("exact", "1", "exact name", Tone::kPlain), "</span>");
  for (const Facet& facet : document.facets) out += FacetSwitches(facet, document.subjects);
  return out + R"(<span class="facet"><output class="muted"></output>)" +
         R"(<button type="reset" hidden>Clear</button></span>)" +
         R"(<select id="highlight" aria-label="Highlight" hidden></select></form></div>)" +
         "\n<p id=\"filter-note\" hidden></p>\n";
}

// Minor sections lie inside the one before them, so that they fold with it.
std::string Sections(const std::vector<DocumentSection>& sections) {
  std::string out;
  for (size_t i = 0; i < sections.size(); ++i) {
    const DocumentSection& section = sections[i];
    const std::string id = absl::StrCat("s", i);
    const bool minor = section.minor && i > 0;
    absl::StrAppend(&out, "<details", Attribute("id", id), Attribute("data-scope", section.scope),
                    section.folded ? "" : " open", "><summary>",
                    Element(minor ? "h3" : "h2", section.title),
                    Element("span", section.summary, Class("muted")), "</summary>\n",
                    html::SectionBody(section, id));
    if (minor) out += "</details>\n";
    if (i + 1 == sections.size() || !sections[i + 1].minor) out += "</details>\n";
  }
  return out;
}

// Details wait as text until they are opened, which costs the browser next to nothing.
std::string Subjects(const std::vector<Subject>& subjects) {
  Json::Array facts;
  std::string details;
  for (const Subject& subject : subjects) {
    if (!subject.details.empty()) {
      absl::StrAppend(&details, R"(<script type="text/html" id="details-)", facts.size(), "\">");
      for (const DocumentSection& section : subject.details) {
        absl::StrAppend(&details, section.title.empty() ? "" : Element("h3", section.title),
                        html::SectionBody(section, ""));
      }
      details += "</script>\n";
    }
    Json::Array tags;
    for (const auto& [facet, tag] : subject.tags) tags.emplace_back(Json::Array{facet, tag});
    facts.emplace_back(Json::Object{{"scope", Printable(subject.scope)},
                                    {"name", Printable(subject.name)},
                                    {"pinned", subject.pinned},
                                    {"tags", tags},
                                    {"aliases", Json::ArrayOf(subject.aliases)}});
  }
  return html::Data(R"( id="subjects")", facts) + details;
}

}  // namespace

std::string RenderHtml(const Document& document) {
  std::string lead;
  for (const std::string& paragraph : document.lead) lead += Element("p", paragraph);
  return absl::StrCat(
      kHead, Element("title", document.title), "\n<style id=\"chart-style\">\n", svg::ChartStyle(),
      "</style>\n<style>\n", svg::DarkChartStyle(), Assets(".css"),
      "</style>\n</head>\n<body>\n<header>", Element("h1", document.title),
      Element("p", document.subtitle, Class("muted")),
      lead.empty() ? "" : absl::StrCat(R"(<div id="lead">)", lead, "</div>"), "</header>\n",
      Toolbar(document), "<main>\n", Sections(document.sections), "</main>\n", kOverlays,
      Subjects(document.subjects),
      html::Data(R"( id="keywords")", Json::ArrayOf(document.keywords)),
      "<script type=\"module\">\n", Assets(".js"), "start();\n</script>\n</body>\n</html>\n");
}

}  // namespace ablate
