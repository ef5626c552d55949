#include "harness/huggingface/model_imports.h"

#include <filesystem>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/files.h"
#include "base/json.h"
#include "base/text_encoding.h"
#include "harness/config/yaml.h"
#include "harness/variant/fields.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxFieldsShown = 8;

// JSON is YAML, whose reader knows the line of each value. But that takes much that is not JSON,
// and no escaped surrogates, which stand only in texts that we ignore.
absl::StatusOr<Node> ParseConfig(std::string_view text, std::string_view file) {
  if (const absl::Status json = Json::Parse(text).status(); !json.ok()) {
    return absl::InvalidArgumentError(absl::StrCat(file, ": ", json.message()));
  }
  return ParseYaml(absl::StrReplaceAll(text, {{"\\ud", "\\u1"}, {"\\uD", "\\u1"}}), file);
}

absl::StatusOr<const ModelFamily*> FamilyOf(const Node& config) {
  std::vector<std::string> types;
  const Node* type = config.Find("model_type");
  for (const ModelFamily& family : ModelFamilies::All()) {
    if (type != nullptr && type->text == family.model_type) return &family;
    types.emplace_back(family.model_type);
    if (family.outer_type.empty()) continue;
    if (type != nullptr && type->text == family.outer_type) return &family;
    types.emplace_back(family.outer_type);
  }
  const std::string known = absl::StrCat("`from` reads ", absl::StrJoin(types, ", "));
  if (type == nullptr) {
    return config.Error(absl::StrCat("not a model's config.json: it has no model_type; ", known));
  }
  return type->Error(absl::StrCat("model_type '", type->text, "' is not supported; ", known));
}

// What every family's configuration may hold.
void ReadCommonFields(ConfigFields& fields) {
  fields.Ignore({"_attn_implementation_autoset",
                 "_commit_hash",
                 "_name_or_path",
                 "ablate",
                 "architectures",
                 "bos_token_id",
                 "decoder_start_token_id",
                 "dtype",
                 "eos_token_id",
                 "gradient_checkpointing",
                 "id2label",
                 "label2id",
                 "model_type",
                 "output_past",
                 "pad_token_id",
                 "problem_type",
                 "quantization_config",
                 "task_specific_params",
                 "torch_dtype",
                 "transformers_version",
                 "use_cache"});
  if (fields.Has("auto_map")) fields.Refuse("auto_map", "it names code that replaces the model's");
  for (const std::string_view name : {"per_layer_config", "pruned_heads"}) {
    if (fields.Has(name)) fields.Refuse(name, "all our layers have one size");
  }
  if (!fields.Bool("is_causal", true)) fields.Refuse("is_causal", "our decoders are causal");
}

// The text_config of a larger model, with what the outer fields decide for it.
absl::StatusOr<Node> TextPart(const Node& outer) {
  ConfigFields fields(outer);
  ReadCommonFields(fields);
  ABSL_RETURN_IF_ERROR(fields.status());
  const Node* inner = outer.Find("text_config");
  if (inner == nullptr || !inner->IsMap()) return outer.Error("it needs an object text_config");
  Node text = *inner;
  if (const Node* tied = outer.Find("tie_word_embeddings")) text.Set(tied->key, *tied);
  return text;
}

// The lines of what a family wrote mean nothing to the user.
void ForgetLines(Node& node) {
  node.line = 0;
  for (Node& child : node.children) ForgetLines(child);
}

absl::Status ReadModelKeys(const Json& keys, std::string_view file, ImportedModel& imported) {
  const Json holder = Json::Object{{"model", keys}};
  ABSL_ASSIGN_OR_RETURN(Node node, ParseYaml(holder.Compact(), file));
  ForgetLines(node);
  ABSL_ASSIGN_OR_RETURN(imported.components, Patch::Parse(node, ""));
  imported.components.model.clear();
  imported.components.CreditTo(fs::path(file).filename().string());
  ModelConfig& sizes = imported.sizes;
  sizes.architecture = EnumOfKey<Architecture>(kArchitectureNames, *keys["architecture"].string());
  for (const ConfigField<ModelConfig>& field : kModelFields) {
    if (field.size != nullptr) sizes.*field.size = *keys[field.spec.name].integer();
  }
  sizes.dropout = keys["dropout"].number().value_or(0);
  for (Patch::Rule& rule : imported.components.rules) rule.period = sizes.layers;
  return absl::OkStatus();
}

// A path on the command line is looked for in the user's folder first.
absl::StatusOr<std::string> ReadConfig(const Node& from, const std::string& folder) {
  std::error_code error;
  fs::path path = from.text;
  if (from.line > 0 || !fs::exists(path, error)) path = folder / path;
  if (fs::is_directory(path, error)) path /= "config.json";
  if (!fs::is_regular_file(path, error)) {
    return from.Error(absl::StrCat("there is no file ", path.lexically_normal().string(),
                                   "; `from` takes a local config.json or its folder, and "
                                   "downloads nothing"));
  }
  if (fs::file_size(path, error) > kMaxYamlBytes) {
    return from.Error(absl::StrCat(from.text, " is over ", kMaxYamlBytes >> 20,
                                   " MiB; `from` takes a model's config.json, not its weights"));
  }
  absl::StatusOr<std::string> bytes = ReadFile(path.string());
  if (!bytes.ok()) return from.Error(bytes.status().message());
  return DecodeText(*std::move(bytes), from.text);
}

}  // namespace

absl::StatusOr<ImportedModel> ImportModel(std::string_view text, std::string_view file) {
  ABSL_ASSIGN_OR_RETURN(Node config, ParseConfig(text, file));
  ImportedModel imported;
  ABSL_ASSIGN_OR_RETURN(imported.family, FamilyOf(config));
  if (config.Find("model_type")->text == imported.family->outer_type) {
    ABSL_ASSIGN_OR_RETURN(config, TextPart(config));
    imported.notes.push_back(absl::StrCat("only the text model of ", file, " is taken"));
  }
  ConfigFields fields(config);
  ReadCommonFields(fields);
  const ModelDescription read = imported.family->read(fields);
  ABSL_RETURN_IF_ERROR(fields.status());
  ABSL_RETURN_IF_ERROR(ReadModelKeys(read.keys, file, imported));
  if (read.keys_at) {
    imported.components_at = [keys_at = read.keys_at, name = std::string(file)](
                                 const ModelConfig& sizes) -> absl::StatusOr<Patch> {
      ImportedModel resized;
      ABSL_RETURN_IF_ERROR(ReadModelKeys(keys_at(sizes), name, resized));
      return std::move(resized.components);
    };
  }
  imported.vocabulary = read.vocabulary;
  imported.length = read.length;
  imported.refusals = fields.refusals();
  if (std::vector<std::string> unread = fields.Unread(); !unread.empty()) {
    if (unread.size() > kMaxFieldsShown) {
      unread.resize(kMaxFieldsShown);
      unread.emplace_back("...");
    }
    imported.notes.push_back(
        absl::StrCat(file, " has fields that are no part of a ", imported.family->model_type,
                     " model, and were ignored: ", absl::StrJoin(unread, ", ")));
  }
  return imported;
}

absl::StatusOr<std::shared_ptr<const ImportedModel>> ModelImports::Get(const Node& from) {
  const std::string key = absl::StrCat(from.line > 0 ? "" : "--set ", from.text);
  if (const auto known = models_.find(key); known != models_.end()) return known->second;
  if (!texts_.contains(key)) {
    ABSL_ASSIGN_OR_RETURN(std::string text, ReadConfig(from, folder_));
    texts_[key] = std::move(text);
  }
  fs::path name = from.text;
  if (std::error_code error; fs::is_directory(folder_ / name, error)) name /= "config.json";
  ABSL_ASSIGN_OR_RETURN(ImportedModel imported, ImportModel(texts_[key], name.string()));
  return models_[key] = std::make_shared<const ImportedModel>(std::move(imported));
}

}  // namespace ablate
