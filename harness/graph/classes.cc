#include "harness/graph/classes.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "harness/graph/code.h"
#include "harness/graph/function_body.h"
#include "harness/graph/initial_values.h"

namespace ablate::graph {
namespace {

// Things that have one key, in the order in which the keys first come.
template <typename T>
std::vector<std::vector<T>> Grouped(const std::vector<T>& things, const auto& key) {
  std::vector<std::vector<T>> groups;
  std::map<std::string, size_t> places;
  for (const T& thing : things) {
    const auto [place, is_new] = places.emplace(key(thing), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(thing);
  }
  return groups;
}

std::string CamelCase(std::string_view words) {
  std::string name;
  for (const std::string_view word : absl::StrSplit(FreeName(words, {}), '_', absl::SkipEmpty())) {
    absl::StrAppend(&name, absl::AsciiStrToUpper(word.substr(0, 1)), word.substr(1));
  }
  return name;
}

// The component's name, with its slot where that alone would say too little.
std::string ClassNameOf(const Callee& callee) {
  if (callee.slot == "hook" && callee.kind == "formula")
    return CamelCase(callee.path.substr(callee.path.rfind('.') + 1) + "_hook");
  if (callee.slot == "cross_attention" && callee.kind == "attention") return "CrossAttention";
  const bool is_ambiguous =
      std::ranges::count(Components::All(), callee.kind, &ComponentKind::name) > 1 &&
      callee.kind != "attention";
  const bool speaks_for_itself = callee.slot == "mixer" || callee.slot == "norm" ||
                                 callee.slot == "activation" || callee.slot == "hook";
  return CamelCase(speaks_for_itself && !is_ambiguous
                       ? callee.kind
                       : absl::StrCat(callee.kind, "_", callee.slot));
}

// Lines that both modes start with come first.
std::string ByMode(const std::string& training, const std::string& evaluation) {
  size_t shared = 0;
  for (size_t end = training.find('\n'); end + 1 < std::min(training.size(), evaluation.size()) &&
                                         training.compare(0, end + 1, evaluation, 0, end + 1) == 0;
       end = training.find('\n', end + 1)) {
    const auto starts_statement = [&](const std::string& code) {
      return !absl::ascii_isspace(code[end + 1]);
    };
    if (starts_statement(training) && starts_statement(evaluation)) shared = end + 1;
  }
  const bool returns = absl::StrContains("\n" + training, "\nreturn ");
  const std::string rest = evaluation.substr(shared);
  return absl::StrCat(training.substr(0, shared), "if self.training:\n",
                      Indented(training.substr(shared)),
                      returns ? rest : "else:\n" + Indented(rest));
}

class ClassWriter {
 public:
  ClassWriter(const Modules& modules, std::span<const Flow> flows)
      : modules_(modules),
        flows_(flows),
        sites_(flows.size()),
        constructions_(modules.all().size()) {
    for (size_t mode = 0; mode < flows.size(); ++mode) {
      for (const auto& [node, frame] : flows[mode].frames()) {
        if (flows[mode].trace().node(node).kind == Graph::Node::Kind::kCall)
          calls_[frame.module].push_back({mode, &frame});
      }
    }
    FindWhoNeedsContext();
  }

  Classes Write() {
    Classes classes;
    for (int height = 0; height < modules_.all()[0].height; ++height) {
      std::vector<Draft> drafts;
      for (int module = 1; module < std::ssize(modules_.all()); ++module) {
        if (modules_.all()[module].height == height)
          drafts.push_back({module, Constructor(module), Methods(module)});
      }
      const auto key = [&](const Draft& draft) {
        return ClassNameOf(modules_.all()[draft.module].callee) +
               Skeleton(draft.constructor + draft.methods);
      };
      for (const std::vector<Draft>& alike : Grouped(drafts, key))
        classes.components += Class(alike);
    }
    classes.constructor = Constructor(0);
    classes.methods = Methods(0);
    return classes;
  }

 private:
  using Method = std::tuple<std::string_view, std::string_view, std::string>;  // slot, kind, name

  struct Call {
    size_t mode;
    const Frame* frame;
    FunctionBody body;
  };

  struct Draft {
    int module;
    std::string constructor, methods;
  };

  const Graph::Node& NodeOf(const Call& call) const {
    return flows_[call.mode].trace().node(call.frame->node);
  }
  bool InTraining(const Call& call) const { return flows_[call.mode].trace().training(); }
  static Method MethodOf(const Graph::Node& call) {
    return {call.callee.slot, call.callee.kind, call.name};
  }

  // A method takes the context in every layer if it does in one, so that the layers are alike.
  void FindWhoNeedsContext() {
    for (size_t known = -1; std::exchange(known, with_context_.size()) != with_context_.size();) {
      for (const Flow& flow : flows_) {
        const Trace& trace = flow.trace();
        for (const auto& [node, frame] : flow.frames()) {
          const Graph::Node& call = trace.node(node);
          const bool is_branch = call.kind == Graph::Node::Kind::kCallback;
          if (call.parent < 0 || Flow::UsesContext(frame))
            with_context_.insert(MethodOf(trace.node(is_branch ? trace.HomeOf(call.owner) : node)));
          if (call.parent < 0 || is_branch) continue;
          const Graph::Node& caller = trace.node(trace.HomeOf(node));
          if (with_context_.contains(MethodOf(call)) ||
              modules_.all()[frame.module].owner != modules_.Of(caller))
            with_context_.insert(MethodOf(caller));
        }
      }
    }
  }

  static std::vector<std::string> Signature(const Call& call) {
    std::vector<std::string> parameters = {"self"};
    for (const FunctionParameter& parameter : call.body.parameters)
      parameters.push_back(absl::StrCat(parameter.name, ": ", parameter.type));
    return parameters;
  }

  static std::string Header(const Call& call) {
    return absl::StrCat(absl::StrJoin(Signature(call), ","), call.frame->results.size());
  }

  SharedCode ShareBody(const std::vector<Call>& calls) const {
    std::vector<std::string> pieces;
    pieces.reserve(calls.size());
    for (const Call& call : calls) pieces.push_back(call.body.code);
    const auto by_mode = [&](const std::vector<std::string>& literals) {
      std::map<bool, std::set<std::string>> modes;
      for (size_t i = 0; i < calls.size(); ++i) modes[InTraining(calls[i])].insert(literals[i]);
      if (modes[true].size() != 1 || modes[false].size() != 1) return std::string();
      const std::string in_training = Marked("in_training", *modes[true].begin());
      return absl::StrCat("(", in_training, " if self.training else ",
                          Marked("in_evaluation", *modes[false].begin()), ")");
    };
    SharedCode shared =
        Share(pieces, WordsOf(Skeleton(pieces[0]) + " " + absl::StrJoin(Signature(calls[0]), " ")),
              by_mode);
    shared.code = Substitute(shared.code, [&](int parameter) { return shared.names[parameter]; });
    return shared;
  }

  // Writes one method for `calls`, and tells their callers how to call it.
  std::string Define(const std::string& name, const std::vector<Call>& calls,
                     const SharedCode& shared) {
    const bool takes_context = with_context_.contains(MethodOf(NodeOf(calls[0])));
    for (size_t i = 0; i < calls.size(); ++i) {
      const Call& call = calls[i];
      const Trace& trace = flows_[call.mode].trace();
      if (NodeOf(call).parent < 0) continue;
      const Module& module = modules_.all()[call.frame->module];
      CallSite site = {
          .target = modules_.Access(modules_.Of(trace.node(trace.HomeOf(call.frame->node))),
                                    call.frame->module),
          .name = NodeOf(call).name != "forward"                      ? NodeOf(call).name
                  : module.layer < 0 && module.callee.slot != "stack" ? module.attribute
                                                                      : "x",
          .parameters = call.body.parameters};
      if (name != "forward") site.target += "." + name;
      if (!shared.parameters.empty()) site.more_arguments = shared.arguments[i];
      if (takes_context) site.more_arguments.emplace_back("context");
      sites_[call.mode][call.frame->node] = std::move(site);
    }
    std::vector<std::string> parameters = Signature(calls[0]);
    parameters.insert(parameters.end(), shared.parameters.begin(), shared.parameters.end());
    if (takes_context) parameters.emplace_back("context: Context");
    const size_t count = calls[0].frame->results.size();
    const std::string tensors = absl::StrJoin(std::vector<std::string>(count, "Tensor"), ", ");
    return absl::StrCat("\ndef ", name, "(", absl::StrJoin(parameters, ", "), ") -> ",
                        count == 0   ? "None"
                        : count == 1 ? tensors
                                     : "tuple[" + tensors + "]",
                        ":\n", Indented(shared.code));
  }

  // The calls of one method. Where they cannot share a body, each form is a method of its own.
  std::string Forms(const std::vector<Call>& calls, std::set<std::string>& names) {
    const std::string& name = NodeOf(calls[0]).name;
    const auto forms =
        Grouped(calls, [](const Call& call) { return Header(call) + Skeleton(call.body.code); });
    std::vector<SharedCode> bodies;
    bodies.reserve(forms.size());
    for (const std::vector<Call>& form : forms) bodies.push_back(ShareBody(form));
    const auto has_one_mode = [&](const std::vector<Call>& form) {
      return std::ranges::count(form, form[0].mode, &Call::mode) == std::ssize(form);
    };
    if (forms.size() == 2 && std::ranges::all_of(forms, has_one_mode) &&
        forms[0][0].mode != forms[1][0].mode && Header(forms[0][0]) == Header(forms[1][0]) &&
        bodies[0].parameters.empty() && bodies[1].parameters.empty()) {
      const size_t training = InTraining(forms[0][0]) ? 0 : 1;
      return Define(name, calls,
                    {.code = ByMode(bodies[training].code, bodies[1 - training].code)});
    }
    std::string methods;
    for (size_t i = 0; i < forms.size(); ++i)
      methods +=
          Define(i == 0 ? name : *names.insert(FreeName(name, names)).first, forms[i], bodies[i]);
    return methods;
  }

  std::string Methods(int module) {
    std::vector<Call>& calls = calls_[module];
    for (Call& call : calls)
      call.body = WriteBody(flows_[call.mode], *call.frame, sites_[call.mode]);
    std::set<std::string> names = modules_.all()[module].names;
    std::string methods;
    for (const std::vector<Call>& named :
         Grouped(calls, [&](const Call& call) { return NodeOf(call).name; }))
      methods += Forms(named, names);
    const std::string loop =
        absl::StrCat("for i in range(", Layers(module).size(), "):\n        x = self.layers[i](x");
    const size_t at = methods.find(loop);
    const size_t end = methods.find('\n', at + loop.size());
    if (at == std::string::npos || methods.substr(end).starts_with("\n        ") ||
        WordsOf(methods.substr(at + loop.size(), end - at - loop.size())).contains("i"))
      return methods;
    return methods.replace(at, loop.size(), "for layer in self.layers:\n        x = layer(x");
  }

  std::vector<std::string> Layers(int module) const {
    std::vector<std::string> layers;
    for (size_t child = 0; child < constructions_.size(); ++child) {
      if (modules_.all()[child].owner == module && modules_.all()[child].layer >= 0)
        layers.push_back(constructions_[child]);
    }
    return layers;
  }

  std::string Constructor(int module) const {
    std::string code;
    for (const Weight& weight : modules_.weights()) {
      if (weight.module == module && weight.form != Weight::Form::kBiasOfLinear)
        code += Declaration(weight, modules_.weights());
    }
    for (const auto& [name, values] : modules_.all()[module].buffers)
      absl::StrAppend(&code, "self.", name, " = nn.Buffer(", values, ", persistent=False)\n");
    for (size_t child = 0; child < constructions_.size(); ++child) {
      const Module& own = modules_.all()[child];
      if (own.owner != module || own.layer > 0) continue;
      if (own.layer < 0) {
        absl::StrAppend(&code, "self.", own.attribute, " = ", constructions_[child], "\n");
        continue;
      }
      const std::vector<std::string> layers = Layers(module);
      const bool alike = std::ranges::count(layers, layers[0]) == std::ssize(layers);
      absl::StrAppend(&code, "self.layers = nn.ModuleList([",
                      alike && layers.size() > 1
                          ? absl::StrCat(layers[0], " for _ in range(", layers.size(), ")")
                          : absl::StrJoin(layers, ", "),
                      "])\n");
    }
    return code;
  }

  std::string Class(const std::vector<Draft>& drafts) {
    constexpr char kSeparator = '\f';
    const Module& first = modules_.all()[drafts[0].module];
    std::string name = ClassNameOf(first.callee);
    if (const int count = ++class_names_[name]; count > 1)
      absl::StrAppend(&name, absl::ascii_isdigit(name.back()) ? "_" : "", count);
    std::vector<std::string> pieces;
    pieces.reserve(drafts.size());
    for (const Draft& draft : drafts)
      pieces.push_back(draft.constructor + kSeparator + draft.methods);
    const SharedCode shared = Share(pieces, first.names, [](const auto&) { return ""; });
    for (size_t i = 0; i < drafts.size(); ++i) {
      std::vector<std::string> arguments;
      arguments.reserve(shared.names.size());
      for (size_t k = 0; k < shared.names.size(); ++k)
        arguments.push_back(absl::StrCat(shared.names[k], "=", shared.arguments[i][k]));
      constructions_[drafts[i].module] =
          absl::StrCat(name, "(", absl::StrJoin(arguments, ", "), ")");
    }

    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(shared.code, kSeparator);
    std::string constructor =
        Substitute(parts.first, [&](int parameter) { return shared.names[parameter]; });
    std::set<std::string> kept;
    const std::string methods = Substitute(parts.second, [&](int parameter) {
      return "self." + *kept.insert(shared.names[parameter]).first;
    });
    for (const std::string& own : kept)
      absl::StrAppend(&constructor, "self.", own, " = ", own, "\n");
    std::string body = Docstring(first.callee.summary) + "\n";
    if (!constructor.empty()) {
      absl::StrAppend(&body, "\ndef __init__(self", shared.parameters.empty() ? "" : ", ",
                      absl::StrJoin(shared.parameters, ", "), ") -> None:\n",
                      Indented("super().__init__()\n" + constructor));
    }
    return absl::StrCat("class ", name, "(nn.Module):\n", Indented(body + methods), "\n\n");
  }

  const Modules& modules_;
  std::span<const Flow> flows_;
  std::map<int, std::vector<Call>> calls_;  // by module
  std::set<Method> with_context_;
  std::vector<std::map<int, CallSite>> sites_;  // for each mode, by node
  std::vector<std::string> constructions_;      // for each module: "Rmsnorm(width=64)"
  std::map<std::string, int> class_names_ = {
      {"Model", 1}, {"Context", 1}, {"Branch", 1}, {"Tensor", 1}};
};

}  // namespace

Classes WriteClasses(const Modules& modules, std::span<const Flow> flows) {
  return ClassWriter(modules, flows).Write();
}

}  // namespace ablate::graph
