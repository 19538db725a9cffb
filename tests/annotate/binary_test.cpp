#include "annotate/annotated.h"

namespace perfsift::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class AnnotateBinary : public Annotated {
 protected:
  void build(const std::string& flags, const std::string& name = "program") const {
    run(fmt::format("gcc -O2 {} $PROGRAMS/operands.c -o {}", flags, name));
  }
  std::string show(const std::string& arguments) const { return annotate("--binary program " + arguments); }
};

TEST_F(AnnotateBinary, NamesOperands) {
  REQUIRE_X86_64();
  for (const char* flags : {"-fPIE -pie", "-fno-PIE -no-pie", "-fPIE -static-pie"}) {
    SCOPED_TRACE(flags);
    build(flags);
    EXPECT_THAT(show("variable"), AllOf(HasSubstr("mov pair+0x8,%rax"), HasSubstr("← ret")));
    EXPECT_THAT(show("element"), ContainsRegex("(lea table,|mov table\\(,%rdi,4\\))"));
    EXPECT_THAT(show("string"), HasSubstr(R"("a \"quoted\"\ttext")"));
    EXPECT_THAT(show("constant"), HasSubstr("mulsd =0x4004000000000000,%xmm0"));
    EXPECT_THAT(show("pointer"), ContainsRegex("(lea |mov \\$)variable,"));
    EXPECT_THAT(show("mask"), HasSubstr("$0x401000"));
    EXPECT_THAT(show("indirect"), ContainsRegex("→ call (chosen|choose)@plt"));
  }
}

TEST_F(AnnotateBinary, NamesGotSlotsByTheirRelocations) {
  REQUIRE_X86_64();
  build("-fPIC -shared -fno-plt");
  EXPECT_THAT(show("_init"), HasSubstr("mov __gmon_start__,%rax"));
  EXPECT_THAT(show("string"), HasSubstr("→ jmp *puts"));
  EXPECT_THAT(show("scale"), HasSubstr("→ call *printf"));
  EXPECT_THAT(show("-M intel variable"), HasSubstr("mov rax,QWORD PTR [pair]"));
}

TEST_F(AnnotateBinary, NamesTheSlotInsideStubsOfOtherMachines) {
  EXPECT_THAT(annotate("--binary $FIXTURES/s390x/symfs/opt/workload/workload pow@plt"),
              HasSubstr("larl %r1,pow\n"));
  EXPECT_THAT(annotate("--binary $FIXTURES/aarch64/symfs/opt/workload/workload pow@plt"),
              HasSubstr("ldr x17, [x16, :lo12:pow]\n"));
}

TEST_F(AnnotateBinary, EachNicetyCanBeTurnedOff) {
  REQUIRE_X86_64();
  build("-fPIE -pie");
  const std::string usual = run("perfsift annotate --binary program scale");
  EXPECT_THAT(usual, AllOf(ContainsRegex("↓ j[a-z]+ +[0-9a-f]{1,2}\n"), HasSubstr("↑ j"),
                           ContainsRegex("\n +[0-9a-f]+: "), HasSubstr("→ call   printf@plt\n"),
                           Not(HasSubstr("%rip")), Not(HasSubstr(" \n"))));
  EXPECT_EQ(run("perfsift annotate --stdio2 --binary program scale"), usual);
  EXPECT_THAT(show("--no-arrows scale"), Not(ContainsRegex("↓|↑|→|←")));
  EXPECT_THAT(show("--ascii scale"), HasSubstr("> call printf@plt"));
  EXPECT_THAT(show("--no-labels scale"), ContainsRegex("j[a-z]+ [0-9a-f]{4} <scale\\+0x"));
  EXPECT_THAT(show("--no-names variable"), ContainsRegex("\\(%rip\\),%rax # [0-9a-f]+ <pair\\+0x8>"));
  EXPECT_THAT(show("--offsets --asm-raw variable"), ContainsRegex("7: c3 ← ret"));
}

TEST_F(AnnotateBinary, RawFormIsObjdumps) {
  REQUIRE_X86_64();
  REQUIRE_TOOL("objdump");
  REQUIRE_TOOL("ld.lld");
  build("-fuse-ld=lld");
  const std::string instructions = " | tr -s ' \\t' ' ' | grep -E '^ [0-9a-f]+: ' | sed 's/ <.*//'";
  EXPECT_EQ(run("perfsift annotate --raw --binary program scale" + instructions),
            run("objdump --no-show-raw-insn --disassemble=scale program" + instructions));
}

TEST_F(AnnotateBinary, StableTextIgnoresAMove) {
  for (const std::string flags : {"-g -fPIE -pie", "-fno-PIE -no-pie"}) {
    build(flags, "old");
    build(flags + " -DBEFORE", "new");
    EXPECT_NE(annotate("--raw --binary old scale"), annotate("--raw --binary new scale"));
    for (const std::string name : {"scale", "string", "constant", "element", "pointer", "main"})
      EXPECT_EQ(annotate("--stable --binary old " + name), annotate("--stable --binary new " + name))
          << flags;
  }
}

TEST_F(AnnotateBinary, StableTextIgnoresWhereAOneLetterStringLies) {
  REQUIRE_X86_64();
  for (const std::string shift : {"0", "1"}) {
    write("a.s",
          ".section .rodata; .balign 8; .zero " + shift +
              "\n.La: .ascii \"a\"; .zero 8\n"
              ".text; .type letter, @function; letter: lea .La(%rip), %rax; ret; .size letter, . - letter\n");
    run("gcc -shared -nostdlib a.s -o program");
    EXPECT_THAT(annotate("--stable --binary program letter"), HasSubstr("\"a\",%rax"));
  }
}

TEST_F(AnnotateBinary, StableTextShowsOnlyAnEdit) {
  REQUIRE_X86_64();
  build("-g", "old");
  // A shorter instruction, so that all after it moves.
  build("-g -DFACTOR=107", "new");
  const std::string difference = attempt(
                                     "diff <(perfsift annotate --stable --binary old) <(perfsift annotate "
                                     "--stable --binary new) | grep '^[<>]'")
                                     .out;
  EXPECT_THAT(lines_of(difference), AllOf(Not(testing::IsEmpty()), testing::Each(HasSubstr("imul"))));
  EXPECT_THAT(annotate("--stable --binary new scale"),
              AllOf(testing::StartsWith("scale:\n"), HasSubstr("\nL1:\n"), Not(HasSubstr("nop"))));
}

TEST_F(AnnotateBinary, FindsCxxFunctionsByShortNames) {
  write("a.cpp",
        "namespace app { int sum(int n) { return n + 1; } long sum(long n) { return n + 2; }\n"
        "template <class T> T twice(T n) { return 2 * n; } template int twice(int); int summary() { return "
        "0; } }\n");
  run("g++ -O1 -shared -fPIC a.cpp -o program");
  const auto names = [&](const std::string& typed) {
    std::vector<std::string> found;
    for (const auto& function : functions("--binary program '" + typed + "'"))
      found.push_back(function["name"]);
    return found;
  };
  EXPECT_THAT(names("app::sum"), testing::UnorderedElementsAre("app::sum(int)", "app::sum(long)"));
  EXPECT_THAT(names("app::sum(long)"), testing::ElementsAre("app::sum(long)"));
  EXPECT_THAT(names("_ZN3app3sumEi"), testing::ElementsAre("app::sum(int)"));
  EXPECT_THAT(names("app::twice"), testing::ElementsAre(HasSubstr("app::twice<int>(int)")));
  EXPECT_EQ(names("sum"), names("app::sum"));
  EXPECT_THAT(annotate_refusal("--binary program pp::sum"),
              AllOf(HasSubstr("no function 'pp::sum' in program"), HasSubstr("app::sum")));
  EXPECT_THAT(annotate_refusal("--binary program app::sumary"), HasSubstr("app::summary"));
}

TEST_F(AnnotateBinary, FindsAFunctionByAnyOfItsNames) {
  write("a.c", "int first(void) { return 1; }\nint second(void) __attribute__((alias(\"first\")));\n");
  run("gcc -shared -fPIC a.c -o program");
  EXPECT_EQ(show("first"), show("second"));
}

TEST_F(AnnotateBinary, RefusesWhatIsNoProgram) {
  write("text", "not a program");
  run("mkfifo pipe");
  for (const std::string name : {"text", "pipe", "absent"})
    EXPECT_THAT(annotate_refusal("--binary " + name), HasSubstr(name));
}

class AnnotateSource : public Annotated {
 protected:
  void build(const std::string& compiler) const {
    run("mkdir -p src");
    write("src/step.h", "static inline long step(long x) {\r\n\treturn x * 1001 + 7;\r\n}");
    write("src/a.c",
          "#include \"step.h\"\nvoid (*report)(long);\nvoid outer(long x) {\n  report(step(x));\n}\nint "
          "main(void) { "
          "return 0; }\n");
    run("touch -d '1 hour ago' src/*; " + compiler + " -O1 $PWD/src/a.c -o program");
  }
};

TEST_F(AnnotateSource, ShowsEachLineFromItsOwnFile) {
  build("gcc -g");
  EXPECT_THAT(annotate("--binary program outer"),
              AllOf(HasSubstr("step.h:2 return x * 1001 + 7; (inlined step)\n"),
                    HasSubstr("a.c:4 report(step(x));\n")));
  EXPECT_THAT(annotate("--binary program -P outer"), HasSubstr("/src/a.c:4 "));
  EXPECT_THAT(annotate("--binary program --no-source outer"), Not(HasSubstr("a.c")));
}

TEST_F(AnnotateSource, WithholdsAFileThatIsNewerThanTheBinary) {
  build("gcc -gdwarf-4");
  run("sed -i s/1001/2002/ src/step.h; touch -d '1 hour' src/step.h");
  EXPECT_THAT(annotate("--binary program outer"),
              AllOf(HasSubstr("step.h is newer than the binary"), HasSubstr("step.h:2 (changed)"),
                    Not(HasSubstr("2002")), HasSubstr("report(step(x));")));
  EXPECT_THAT(annotate("--binary program --stale-source outer"),
              HasSubstr("step.h:2 (changed) return x * 2002"));
}

TEST_F(AnnotateSource, TrustsAChecksumOverADate) {
  REQUIRE_TOOL("clang");
  build("clang -gdwarf-5");
  run("sed -i s/1001/2002/ src/step.h; touch -d '1 hour ago' src/step.h; touch -d '1 hour' src/a.c");
  EXPECT_THAT(annotate("--binary program outer"),
              AllOf(HasSubstr("step.h differs from what was compiled"), Not(HasSubstr("2002")),
                    HasSubstr("a.c:4 report(step(x));")));
}

TEST_F(AnnotateSource, IsFoundUnderAPrefix) {
  build("gcc -g -fdebug-prefix-map=$PWD=/build/machine");
  EXPECT_THAT(annotate("--binary program outer"), HasSubstr("a.c:4\n"));
  EXPECT_THAT(annotate("--binary program --prefix . --prefix-strip 2 outer"), HasSubstr("a.c:4 report"));
  run("rm src/a.c; mkfifo src/a.c");
  EXPECT_THAT(annotate("--binary program --prefix . --prefix-strip 2 outer"), HasSubstr("a.c:4\n"));
}

}  // namespace
}  // namespace perfsift::test
