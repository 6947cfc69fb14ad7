"""Expressions, by what the evaluator must make of them. Each line of a table is one expression."""

DEFINITIONS = r"""
RECURSIVE Sum(_)
Sum(s) == IF s = <<>> THEN 0 ELSE Head(s) + Sum(Tail(s))
Factorial[n \in Nat] == IF n = 0 THEN 1 ELSE n * Factorial[n - 1]
Paths[i \in Nat, j \in Nat] == IF i = 0 \/ j = 0 THEN 1 ELSE Paths[i - 1, j] + Paths[i, j - 1]
Twice(Op(_), v) == Op(Op(v))
Plus1(v) == v + 1
First(u, v) == u
Less(u, v) == u < v
u ++ v == u + 2 * v
Small == 1..3
"""

# The cfg makes these model values.
MODEL_VALUES = ("Nil", "Other", "a_1", "a_2", "b_1")

DEFINED = r"""
1 + 2 * 3 - 4
-7 \div 2
(-7) \div 2
7 \div (-2)
(-7) % 3
2 ^ 30
(-2) ^ 31 + 1
(-1) ^ 1001
0 ^ 5
5 ^ 0
<<1 < 2, 2 =< 2, 3 >= 4, 3 \geq 3, 1 /= 1, 1 # 2>>
<<TRUE => FALSE, FALSE => 1 \div 0 = 1, TRUE <=> FALSE, FALSE \equiv FALSE, \lnot TRUE>>
FALSE /\ 1 \div 0 = 1
TRUE \/ 1 \div 0 = 1
IF TRUE THEN 1 ELSE 1 \div 0
CASE 1 > 2 -> "a" [] 2 > 1 -> "b" [] 3 > 1 -> "c"
CASE FALSE -> 1 [] OTHER -> 2
"ab" \o "cd"
Len("abc")
SubSeq("abcd", 2, 3)
SubSeq("abcd", 3, 2)
<<ToString(-12), ToString(TRUE), ToString("a"), ToString(Nil)>>
"a" = "b"
{1, 2, 2} \cup {3}
{1, 2} \union (2..4)
{1, 2} \cap {2, 3}
(1..5) \ {2}
{1, -1} \cap Nat
{1, -1} \ Nat
{1, 2} \subseteq Nat
{"a"} \subseteq {"b"}
{} \subseteq {1}
SUBSET {1, 2}
UNION {{1}, {2, 3}, {}}
{1, 2} \X {"a"} \X BOOLEAN
3..1
Cardinality(SUBSET (1..4))
IsFiniteSet({1})
{n * n : n \in -2..2}
{m + n : m, n \in 1..2}
{n \in 1..6 : n % 2 = 0}
{<<m, n>> \in Small \X Small : m < n}
{m + n : <<m, n>> \in {<<1, 2>>, <<3, 4>>}}
{Nil, 1, 2}
{<<1>>, <<"a", "b">>, <<>>}
{[p |-> 1], [q |-> "a"]}
{{}, {1}} = {{1}, {}}
Append(<<1>>, "a")
<<Head(<<1, 2>>), Tail(<<1, 2>>), Len(<<>>)>>
<<1>> \o <<2>> \o <<>>
SubSeq(<<1, 2, 3>>, 2, 3)
SubSeq(<<1>>, 5, 2)
SelectSeq(<<1, 2, 3>>, LAMBDA n : n # 2)
SortSeq(<<3, 1, 2>>, Less)
SortSeq(<<<<1, "a">>, <<0, "b">>, <<1, "c">>>>, LAMBDA m, n : m[1] <= n[1])
DOMAIN <<"a", "b">>
[n \in 1..2 |-> n] = <<1, 2>>
Append([n \in 1..2 |-> 0], 1)
[n \in {} |-> 1] = <<>>
[n \in {"p"} |-> 1] = [p |-> 1]
[n \in 0..1 |-> n]
[m \in 1..2, n \in {"a"} |-> m][2, "a"]
[m, n \in 1..2 |-> m - n]
[n \in Nat |-> n * 2][21]
[n \in 0..1 |-> 1 \div n][1]
[p |-> 1, q |-> <<2>>].q[1]
[p |-> 1]["p"]
DOMAIN [p |-> 1, q |-> 2]
[p |-> 1] = [q |-> 1]
[p |-> 1] = <<>>
<<>> = [p |-> 1]
<<1>> = <<"a", "b">>
[[p |-> 1, q |-> 2] EXCEPT !.p = @ + 1, !.q = @ * 5]
[[p |-> <<1, 2>>] EXCEPT !.p[2] = @ + 1]
[<<1, 2>> EXCEPT ![1] = 5, ![1] = @ + 1]
[[p |-> 1] EXCEPT !.q = 2]
[[n \in 0..1 |-> 0] EXCEPT ![7] = 1 \div 0]
[<<1, 2>> EXCEPT ![3] = 0]
[<<<<1>>>> EXCEPT ![1] = [@ EXCEPT ![1] = @ + 1]]
"a" :> 1 @@ "b" :> 2 @@ "a" :> 3
2 :> "b" @@ 1 :> "a"
"a" :> 1 @@ <<>>
[{1, 2} -> BOOLEAN]
[p : 1..2, q : {"a"}]
[{} -> {1}]
LET k == 2 IN LET f(n) == n * k IN f(f(1))
LET unused == 1 \div 0 IN 1
LET f[n \in 0..3] == IF n = 0 THEN 0 ELSE n + f[n - 1] IN f[3]
First(1, 1 \div 0)
Sum(<<1, 2, 3>>)
Factorial[10]
Paths[2, 3]
Twice(Plus1, 1)
Twice(LAMBDA n : n * 3, 1)
1 ++ 2
CHOOSE n \in {5, 3, 9} : n > 3
CHOOSE n \in {2, 1, 3} : 1 \div (3 - n) = 1
CHOOSE s \in {"a", "b"} : s # "a"
CHOOSE <<m, n>> \in Small \X Small : m + n = 6
\A n \in {} : FALSE
\E m, n \in Small : m + n = 6
\E n \in {1, 0, -1} : 1 \div n < 0
\A s \in {"a", "b"} : \E t \in {"a"} : s = t
<<0 \in Nat, -1 \in Nat, -1 \in Int, "a" \in STRING, TRUE \in BOOLEAN, 4 \notin Small>>
2000000000 \in 0..2000000001
"a" \in 1..0
"a" \in {}
0 \in Nat \ {0}
-1 \in Nat \cup {-1}
4 \in {n \in Nat : n % 2 = 0}
{1} \in {s \in SUBSET {1, 2} : 1 \div Cardinality(s) = 1}
<<1, 2>> \in Seq(Nat)
<<1, -2>> \in Seq(Nat)
<<<<"a">>>> \in Seq(Seq(STRING))
{1} \in SUBSET Nat
<<1, "a">> \in Nat \X STRING
<<1>> \in Nat \X STRING
[p |-> 1] \in [p : Nat]
[p |-> 1, q |-> 1] \in [p : Nat]
[p |-> 1] \in [{"p"} -> Nat]
<<0, 9>> \in [1..2 -> 0..5]
<<Nil = Nil, Nil = Other, Nil = 1, "a" = Nil, <<1>> = Nil, Nil \in {1}, 1 \in {Nil}>>
Nil \in Nat
Nil \in Int
Nil \in STRING
Nil \in 1..2
Nil \in Seq(Nat)
Nil \in [p : Nat]
Nil \in [{1} -> Nat]
Nil \in Nat \X Nat
Nil \in BOOLEAN
<<a_1 = a_2, a_1 = Nil>>
Assert(TRUE, "fine")
TLCEval(1)
"""

UNDEFINED = r"""
1 \div 0
1 % 0
1 % (-2)
2 ^ 31
2 ^ (-1)
0 ^ 0
2147483647 + 1
65536 * 65536
1 + "a"
1 + TRUE
"a" < "b"
~1
1 /\ TRUE
FALSE \/ 1
TRUE => 1
IF 1 THEN 2 ELSE 3
CASE FALSE -> 1
1 = "a"
1 = TRUE
"" = [p |-> 1]
"" = <<>>
{} = <<>>
a_1 = 1
a_1 = b_1
"a" \in {1}
"a" \in 1..2
"a" \in Nat
1 \in STRING
1 \in Seq(Nat)
1 \in SUBSET {1}
Nil \in SUBSET {1}
1 \in [p : Nat]
<<"a">> \in Seq(Nat)
[p |-> "a"] \in [p : Nat]
1 \in 2
1 \in <<1>>
1 \in {1} \cup {1 \div 0}
1 \in {n \in {0, 1} : 1 \div n = 1}
1 \in {n \in 0..1 : 1 \div n = 1}
{"a"} \subseteq {1}
{1} \cup 2
{1} \ 2
Cardinality(<<1>>)
Head(<<>>)
Tail(<<>>)
Len({1})
Len([p |-> 1])
Append({}, 1)
<<1>> \o 2
<<1>>[0]
<<1>>[2]
<<1>>["a"]
"abc"[1]
SubSeq(<<1>>, 1, 2)
SubSeq(<<1>>, 0, 1)
[p |-> 1].q
[n \in 1..2 |-> n][3]
[m, n \in 1..2 |-> m][1, 3]
[n \in 0..1 |-> 1 \div n]
Factorial[-1]
DOMAIN 1
[1 EXCEPT ![1] = 2]
CHOOSE n \in Small : n > 3
\E n \in {0, 1} : 1 \div n = 1
\A s \in {"a", "b"} : s > 0
\E n \in 5 : TRUE
{m : <<m, n>> \in {<<1>>}}
SelectSeq(<<1>>, Plus1)
"""

# Here TLC's answer hangs on the order, or the form, in which it keeps values; or we lack the operator.
UNSUPPORTED = {
    'CHOOSE s \\in {"a", "b"} : TRUE': "a CHOOSE that several values fit",
    "CHOOSE n : n = 1": "CHOOSE without a set",
    '{1, "a"}': "values of different kinds in one set or comparison",
    '{1} \\cup {"a"}': "values of different kinds in one set or comparison",
    '<<1>> = <<"a">>': "values of different kinds in one set or comparison",
    '[p |-> 1, q |-> 1] = [p |-> 2, q |-> "a"]': "values of different kinds in one set or comparison",
    "[p |-> 1] = <<1>>": "values of different kinds in one set or comparison",
    '<<1>> \\in {<<"a">>}': "values of different kinds in one set or comparison",
    '[<<1>> EXCEPT !["a"] = 2]': "values of different kinds in one set or comparison",
    '\\E s \\in {"a", "b"} : [a |-> TRUE][s]': "a test that has a value for only some members of a set",
    "[p |-> 1] \\in Seq(Nat)": "a test of whether [p |-> 1] is a sequence",
    "[m, n \\in 1..2 |-> m][1, 1, 1]": "a function given the wrong number of arguments",
    "Cardinality(Nat)": "Nat as a whole set",
    "Cardinality(1..200000)": "a set or sequence of more than 100,000 values",
    "Permutations({1})": "Permutations",
    "ToString({1})": "ToString of a set",
    'Len("\\"")': "the characters of a string that is not plain ASCII",
    'Assert(FALSE, "no")': "an Assert that fails",
    "Sum([n \\in 1..5000 |-> 1])": "recursion this deep",
    "\\A k, m, n \\in 1..70 : TRUE": "an expression that takes this long to evaluate",
}
