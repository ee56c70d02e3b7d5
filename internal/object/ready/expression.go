package ready

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/interpreter"
)

// costLimit bounds one evaluation. It is the API server's limit for one validation rule.
const costLimit = 1_000_000

// environment is built on first use, since most runs of the provider have no expression.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	object := cel.MapType(cel.StringType, cel.DynType)
	return cel.NewEnv(
		cel.Variable("self", object), cel.Variable("owned", cel.ListType(object)),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true),
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
	)
})

// Expression is compiled CEL over self, an object, and owned, the list of all that it owns.
type Expression struct {
	source    string
	program   cel.Program
	usesOwned bool
}

// Compile checks an expression. Its error is worded to follow the name of the argument.
func Compile(source string) (*Expression, error) {
	if strings.TrimSpace(source) == "" {
		return nil, errors.New("must not be empty")
	}
	env, err := environment()
	if err != nil {
		return nil, fmt.Errorf("cannot be compiled: %w", err)
	}
	ast, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("is not valid CEL over self and owned: line %d, column %d: %s",
			max(first.Location.Line(), 1), max(first.Location.Column(), 0)+1, first.Message)
	}
	if result := ast.OutputType(); !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("must be true or false, and is of type %s", result)
	}
	expression := &Expression{source: source}
	for _, reference := range ast.NativeRep().ReferenceMap() {
		expression.usesOwned = expression.usesOwned || reference.Name == "owned"
	}
	expression.program, err = env.Program(ast, cel.CostLimit(costLimit))
	if err != nil {
		return nil, fmt.Errorf("cannot be compiled: %w", err)
	}
	return expression, nil
}

// UsesOwned is false for nil.
func (e *Expression) UsesOwned() bool { return e != nil && e.usesOwned }

func (e *Expression) String() string { return strings.Join(strings.Fields(e.source), " ") }

// These stand in for CEL's own errors, which quote values.
var (
	errMissing   = errors.New("is not there yet")
	errTypes     = errors.New("it applies an operator or a function to a value of another type, or to null")
	errValue     = errors.New("it cannot be evaluated on the present values, as when a conversion fails")
	errNotBool   = errors.New("its result is neither true nor false; compare it with something")
	errTooCostly = fmt.Errorf("it costs more than the limit of %d; nest fewer loops", costLimit)
)

// isFinal reports whether an evaluation's error is the expression's own fault, so that waiting cannot help.
func isFinal(err error) bool { return errors.Is(err, errNotBool) || errors.Is(err, errTooCostly) }

func (e *Expression) evaluate(object map[string]any, around Surroundings) (bool, error) {
	variables := map[string]any{"self": object}
	if e.usesOwned {
		variables["owned"] = around.descendants(object, func(map[string]any) bool { return false })
	}
	result, _, err := e.program.Eval(variables)
	if err != nil {
		return false, e.withoutValues(err)
	}
	if result.Type() == cel.NullType {
		return false, fmt.Errorf("a field that it reads %w", errMissing)
	}
	holds, isBool := result.Value().(bool)
	if !isBool {
		return false, errNotBool
	}
	return holds, nil
}

// withoutValues sorts CEL's errors, most of which have no type.
func (e *Expression) withoutValues(err error) error {
	if _, isCancelled := errors.AsType[interpreter.EvalCancelledError](err); isCancelled {
		return errTooCostly
	}
	switch key, lacksKey := strings.CutPrefix(err.Error(), "no such key: "); {
	case lacksKey && strings.Contains(e.source, "."+key): // any other key may be a value of the object
		return fmt.Errorf("the field %s %w", key, errMissing)
	case lacksKey, strings.HasPrefix(err.Error(), "index out of bounds"),
		strings.HasPrefix(err.Error(), "optional.none() dereference"):
		return fmt.Errorf("a field that it reads %w", errMissing)
	case strings.HasPrefix(err.Error(), "no such overload"):
		return errTypes
	default:
		return errValue
	}
}
