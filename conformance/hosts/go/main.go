// Embeds the flowir core in Go.
//
//	host CORE             speaks the driver protocol
//	host CORE FLOW TEXT   runs a flow, with a Go function as the model
package main

import (
	"bufio"
	"fmt"
	"log"
	"math"
	"os"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// gopher-lua's matcher recurses for each byte and gives up at a million, so a long run of one class is found in blocks.
const findInBlocks = `
local find, BLOCK = string.find, 65536
function string.find(text, pattern, at, plain)
  if #text < BLOCK or at or not find(pattern, "^%^%b[]%*$") then return find(text, pattern, at, plain) end
  local last = 0
  repeat
    local _, length = find(text:sub(last + 1, last + BLOCK), pattern)
    last = last + length
  until length < BLOCK
  return 1, last
end`

type core struct {
	vm  *lua.LState
	api lua.LValue
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func load(path string) core {
	// table.concat puts every piece on the stack (the "registry"), which by default cannot grow.
	vm := lua.NewState(lua.Options{SkipOpenLibs: true, RegistryMaxSize: 1 << 24, RegistryGrowStep: 1 << 16})
	for _, open := range []lua.LGFunction{lua.OpenBase, lua.OpenTable, lua.OpenString, lua.OpenMath} {
		vm.Push(vm.NewFunction(open))
		vm.Call(0, 0)
	}
	check(vm.DoString(findInBlocks))
	check(vm.DoFile(path))
	return core{vm, vm.Get(-1)}
}

// call calls a function of the API, which returns a value, or nil and a failure.
func (c core) call(name string, args ...lua.LValue) lua.LValue {
	check(c.vm.CallByParam(lua.P{Fn: c.vm.GetField(c.api, name), NRet: 2, Protect: true}, args...))
	value, failure := c.vm.Get(-2), c.vm.Get(-1)
	c.vm.Pop(2)
	if failure != lua.LNil {
		log.Fatalf("%s: %s", c.vm.GetField(failure, "code"), c.vm.GetField(failure, "message"))
	}
	return value
}

func (c core) table(key string, value lua.LValue) *lua.LTable {
	table := c.vm.NewTable()
	table.RawSetString(key, value)
	return table
}

func (c core) serve() {
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, math.MaxInt)
	for lines.Scan() {
		fmt.Println(c.call("handle", lua.LString(lines.Text())))
	}
	check(lines.Err())
}

func (c core) run(path, text string) {
	document, err := os.ReadFile(path)
	check(err)
	shout := c.vm.NewFunction(func(vm *lua.LState) int {
		vm.Push(c.table("text", lua.LString(strings.ToUpper(vm.CheckString(2)))))
		return 1
	})
	flow := c.call("admit_flow", lua.LString(document))
	outcome := c.call("run", flow, c.table("text", lua.LString(text)), c.table("call", shout))
	fmt.Println(c.vm.GetField(outcome, "output"))
}

func main() {
	log.SetFlags(0)
	switch len(os.Args) {
	case 2:
		load(os.Args[1]).serve()
	case 4:
		load(os.Args[1]).run(os.Args[2], os.Args[3])
	default:
		log.Fatal("usage: host CORE [FLOW TEXT]")
	}
}
