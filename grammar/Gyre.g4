// Gyre's language: Soufflé's dialect, with `keep`, `.iterate` and `.param`.
//
// The parser sees one piece of a program at a time (compiler/syntax/pieces.h), and every decision in it takes
// one token of lookahead, so it needs no warming up. Two things make that possible. Words whose role depends on
// their neighbours leave the lexer as Name and get one of the kinds below from compiler/syntax/roles.cpp. And
// atoms, calls and parentheses share one syntax, which compiler/syntax/rule_builder.cpp tells apart.
grammar Gyre;

tokens {
  // A dot and the word after it.
  Comp, Decl, Functor, Include, Init, Io, Iterate, Lattice, OldType, Once, Override, Param, Plan, Pragma, Type,
  Until, UnknownDirective,
  NameDot,     // the dot in `instance.relation`
  Qualifier,   // `inline`, `eqrel`, `stateful`, ... after a declaration
  Keep,        // `keep` before `min`, `max`, `sum` or a count
  Optional,    // `optional` before a list of columns
  Label,       // a column's name, before the colon in an atom
  Stage,       // `next` or `update` before a relation
  Aggregator,  // `count`, `sum`, `min`, `max` or `mean` where it starts an aggregate
  Prefix,      // `bnot`, `lnot`
  Counter      // `$` without a name
}

piece
  : ( order=directive sentence=clause?
    | sentence=clause
    | opening=component
    | word=Iterate count=expression? OpenBrace
    | word=Until condition=body Dot
    | close=CloseBrace
    ) EOF
  ;

// Directives

directive
  : asRelations=relations | asType=type | asIo=io | asInstance=instance | asParameter=parameter
  | asFunctor=functor | asLattice=lattice | asPlan=plan
  | word=Pragma key=String value=String?
  | word=Include key=String
  | word=Override key=Name
  | word=OldType key=Name
  | word=Once
  ;

relations
  : Decl names+=Name (Comma names+=Name)*
    ( OpenParen columns=attributes CloseParen | Equal delta=Name OpenParen source=name CloseParen )
    ( qualifiers+=Qualifier | keeps+=keep | Optional OpenParen optionals+=Name (Comma optionals+=Name)* CloseParen )*
    ( ChoiceDomain domains+=domain (Comma domains+=domain)* )?
  ;
attributes : ( items+=attribute (Comma items+=attribute)* )? ;
attribute  : label=Name Colon typeName=name (isLattice=Less Greater)? ;
domain     : columns+=Name | OpenParen columns+=Name (Comma columns+=Name)* CloseParen ;
keep
  : Keep (count=Integer | sigil=Dollar label=name)?
    direction=Name OpenParen columns+=Name (Comma columns+=Name)* CloseParen
  ;

type
  : Type label=Name
    ( Subtype base=name
    | Equal ( OpenBracket fields=attributes CloseBracket | members+=member (Bar members+=member)* )
    )?
  ;
member : label=name (OpenBrace fields=attributes CloseBrace)? ;

io      : word=Io names+=name (Comma names+=name)* (OpenParen (items+=setting (Comma items+=setting)*)? CloseParen)? ;
setting : key=Name Equal value=(String | Name | Integer) ;

component     : Comp self=componentType ((Colon | Comma) bases+=componentType)* OpenBrace ;
componentType : label=Name (Less types+=name (Comma types+=name)* Greater)? ;
instance
  : Init label=Name Equal of=componentType (OpenParen (items+=assignment (Comma items+=assignment)*)? CloseParen)?
  ;
assignment : key=name Equal value=expression ;

parameter : Param label=Name Colon typeName=name (Equal value=expression)? ;

functor
  : Functor label=Name OpenParen (items+=functorParameter (Comma items+=functorParameter)*)? CloseParen
    Colon result=name qualifier=Qualifier?
  ;
functorParameter : first=name (Colon second=name)? ;

lattice : Lattice label=Name Less Greater OpenBrace Name Arrow expression (Comma Name Arrow expression)* CloseBrace ;

plan      : Plan orders+=planOrder (Comma orders+=planOrder)* ;
planOrder : version=Integer Colon OpenParen (atoms+=Integer (Comma atoms+=Integer)*)? CloseParen ;

// Facts and rules

clause
  : heads+=atom
    ( Dot
    | (Comma heads+=atom)* If condition=body Dot
    | LessEqual better=atom If condition=body Dot
    )
  ;
atom        : stage=Stage? relation=name OpenParen arguments=expressions CloseParen ;
body        : alternatives+=conjunction (Semicolon alternatives+=conjunction)* ;
conjunction : literals+=literal (Comma literals+=literal)* ;
literal
  : negations+=Not* left=expression
    ( comparator=(Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual) right=expression )?
  ;

// From loosest to tightest: lor, lxor, land, bor, bxor, band, the shifts, + -, * / %, the prefixes, ^.
expressions : ( items+=item (Comma items+=item)* )? ;
item        : (label=Label Colon)? value=expression ;
expression  : operands+=operand (operators+=(Infix | Minus) operands+=operand)* ;
operand
  : prefixes+=(Minus | Prefix)*
    ( constant=(Integer | Unsigned | Float | Address | String | Counter)
    | sigil=(Stage | Dollar | At)? label=name (OpenParen arguments=expressions CloseParen)?
    | OpenParen group=body CloseParen
    | bracket=OpenBracket arguments=expressions CloseBracket
    | fold=aggregate
    )
  ;
aggregate
  : ( word=Aggregator value=expression? Colon
    | AtAt word=Name value=expression? Colon first=expression Comma
    )
    ( OpenBrace condition=body CloseBrace | single=atom )
  ;

name : parts+=Name (NameDot parts+=Name)* ;

// Tokens. The lexer reads bytes, and sees every byte beyond ASCII as \u007F.

ChoiceDomain : 'choice-domain' ;
Name         : [_?a-zA-Z] [_?a-zA-Z0-9]* ;
Integer      : Whole ;
Unsigned     : Whole 'u' ;
Float        : Digits ('.' Digits Exponent? | Exponent) ;
Address      : Digits '.' Digits '.' Digits '.' Digits ;
String       : '"' Character* '"' ;

If           : ':-' ;
Subtype      : '<:' ;
Arrow        : '->' ;
LessEqual    : '<=' ;
GreaterEqual : '>=' ;
NotEqual     : '!=' ;
Less         : '<' ;
Greater      : '>' ;
Equal        : '=' ;
Not          : '!' ;
Minus        : '-' ;
Infix        : [+*/%^] ;  // also `band`, `bor`, `bxor`, `bshl`, `bshr`, `bshru`, `land`, `lor` and `lxor`
Dot          : '.' ;
Comma        : ',' ;
Colon        : ':' ;
Semicolon    : ';' ;
Bar          : '|' ;
Dollar       : '$' ;
Annotation   : '@' '!'? '[' ;  // skipped up to its closing bracket
AtAt         : '@@' ;
At           : '@' ;
OpenParen    : '(' ;
CloseParen   : ')' ;
OpenBracket  : '[' ;
CloseBracket : ']' ;
OpenBrace    : '{' ;
CloseBrace   : '}' ;

Blank   : ([ \t\r\n\f\u000B] | Splice)+ -> skip ;
Comment : ('//' ~[\r\n]* | '/*' (~'*' | '*'+ ~[*/])* '*'+ '/') -> skip ;
Hash    : '#' ~[\r\n]* ;  // a line for the preprocessor, or from it

OpenString  : '"' Character* ;
OpenComment : '/*' ;
Stray       : '\u007F'+ | . ;

fragment Digits    : [0-9]+ ;
fragment Whole     : Digits | '0x' [0-9a-fA-F]+ | '0b' [01]+ ;
fragment Exponent  : [eE] [+-]? Digits ;
fragment Splice    : '\\' '\r'? '\n' ;
fragment Character : ~["\\\r\n] | '\\' ~[\r\n] | Splice ;
