#include "host/symbols/names/names.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace xprof {
namespace {

using testing::FieldsAre;

TEST(FunctionNames, OnlyTheFullNameHasParameters) {
  EXPECT_THAT(Demangle("_ZNK4GridIdE6smoothEi"),
              FieldsAre("Grid<double>::smooth", "Grid<double>::smooth(int) const"));
}

TEST(FunctionNames, RustNamesLoseTheirHash) {
  EXPECT_EQ(Demangle("_ZN4core3fmt5write17h0123456789abcdefE").name, "core::fmt::write");
  EXPECT_EQ(Demangle("_RNvCs1234_7mycrate3run").name, "mycrate::run");
}

TEST(FunctionNames, AFortranProcedureIsQualifiedByItsModule) {
  EXPECT_EQ(Demangle("__solver_MOD_step").name, "solver::step");
  EXPECT_EQ(Demangle("solver_MOD_step").name, "solver_MOD_step");
}

TEST(FunctionNames, WhatCannotBeDemangledStaysAsItIs) {
  for (const char* name : {"main", "i", "_Z", "_Z99short"}) {
    EXPECT_THAT(Demangle(name), FieldsAre(name, name));
  }
}

TEST(FunctionNames, ClonesAndVersionsGoByTheirOriginalName) {
  for (const char* name :
       {"f.cold", "f.cold.1", "f.isra.0.part.1", "f.constprop.0", "f.llvm.42", "f@@GLIBC_2.2"}) {
    EXPECT_EQ(OriginalName(name), "f") << name;
  }
}

TEST(FunctionNames, OtherSuffixesArePartOfTheName) {
  for (const char* name : {"main._omp_fn.0", "runtime.coldstart", "puts@plt", ".cold"}) {
    EXPECT_EQ(OriginalName(name), name);
  }
}

}  // namespace
}  // namespace xprof
