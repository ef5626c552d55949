#include "harness/project/file_kinds.h"

#include <algorithm>
#include <fstream>
#include <string>

#include "base/regex/regex.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;

bool Has(const fs::path& folder, const char* name) {
  std::error_code error;
  return fs::exists(folder / name, error);
}

}  // namespace

FileKind KindOfName(const std::string& name) {
  static const Regex kCode(
      R"(\.(py[iwx]?|pxd|ipynb|(ba|z|k)?sh|slurm|sbatch|[ch](c|h|pp|xx)?|cuh?|cl|metal|hip|so|rs|go|jl|[rR]|lua|rb|p[lm]|awk|[cm]?js|ts|java|scala|kt|swift|mojo|zig|f90|m|cmake|mk)$|^(GNUm|[Mm])akefile$|^CMakeLists\.txt$)");
  static const Regex kConfiguration(
      R"((?i)\.(ya?ml|toml|ini|cfg|conf|gin|jsonnet|json5)$|(conf|cfg|param|setting|option|recipe).*\.(json|txt)$|^(uv|poetry|Cargo)\.lock$)");
  static const Regex kNote(
      R"((?i)\.(md|markdown|rst|adoc|org|tex|bib|pdf|docx?|html|png|jpe?g|gif|svg|log|out)$|^(readme|licen[sc]e|notice|changelog|notes?|todo|ideas)([-_ ].*)?(\.txt)?$|[-_ ]notes\.txt$|^results\.tsv$|^\.git)");
  if (kCode.IsIn(name)) return FileKind::kCode;
  if (kConfiguration.IsIn(name)) return FileKind::kConfiguration;
  return kNote.IsIn(name) ? FileKind::kNote : FileKind::kOther;
}

FileKind KindOfFile(const fs::path& file) {
  std::string start(4, '\0');
  if (std::error_code error; fs::is_regular_file(file, error))
    std::ifstream(file).read(start.data(), std::ssize(start));
  return start.starts_with("#!") || start == "\177ELF" ? FileKind::kCode
                                                       : KindOfName(file.filename());
}

bool HoldsResults(const fs::path& folder) {
  return Has(folder, ".lock") && (Has(folder, "plan.json") || Has(folder, "ledger"));
}

bool IsEnvironment(const fs::path& folder) {
  return Has(folder, "pyvenv.cfg") || Has(folder, "conda-meta") ||
         folder.filename() == "node_modules" || folder.filename() == "site-packages" ||
         folder.filename() == "dist-packages";
}

bool HoldsNoCode(const fs::path& folder) {
  static const Regex kName(
      R"(^(\..*|__pycache__|wandb|mlruns|lightning_logs|multirun|.*\.egg-info)$)");
  static const Regex kOutputs(
      R"(^(out|outputs?|runs|logs?|results?|checkpoints?|ckpts?)([-_].*)?$)");
  const std::string name = folder.filename();
  return kName.IsIn(name) || (kOutputs.IsIn(name) && !Has(folder, "__init__.py")) ||
         IsEnvironment(folder) || HoldsResults(folder);
}

}  // namespace ablate
