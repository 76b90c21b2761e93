# Calls a task's script, with errors that end it and with its variables as its parameters:
#   call.ps1 <script> [argument:<text> | variable:<name>=<value> | secret:<name of an environment variable>]...

$global:ErrorActionPreference = 'Stop'
$global:PSNativeCommandUseErrorActionPreference = $true

# The call is put together in a scope of its own, so that the script sees none of these names.
$SignalboxCall = & {
    param($script, $given)

    function Quote($text) {
        "'" + [Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($text) + "'"
    }

    # As `pwsh -File` reads an argument.
    function Format-Argument($text) {
        if ($text -notmatch '(?s)^(-[\p{L}_][\w-]*)(?::(.*))?\z') { return Quote $text }
        $name, $value = $Matches[1], $Matches[2]
        if ($null -eq $value) { $name }
        elseif ($value -match '^\$?(true|false)\z') { "${name}:`$$($Matches[1])" }
        else { "${name}:$(Quote $value)" }
    }

    function Get-Binding($words) {
        $command = [scriptblock]::Create("Invoke-Task $words").Ast.EndBlock.Statements[0].PipelineElements[0]
        [Management.Automation.Language.StaticParameterBinder]::BindCommand($command, $true)
    }

    function ConvertTo-Type($text, $type) {
        if ($type -in [bool], [switch]) { [bool]::Parse($text) }
        elseif ($type -eq [securestring]) { ConvertTo-SecureString $text -AsPlainText }
        elseif (($type.IsArray -and $text -like '`[*]') -or $type -eq [hashtable]) {
            ConvertFrom-Json $text -AsHashtable -NoEnumerate
        }
        else { $text }
    }

    $items = @(foreach ($each in $given) {
        $kind, $text = $each.Split(':', 2)
        $name, $value = if ($kind -eq 'secret') { $text, [Environment]::GetEnvironmentVariable($text) } else { $text.Split('=', 2) }
        $word = switch ($kind) { argument { Format-Argument $text } variable { Quote $text } }
        @{ Kind = $kind; Name = $name; Value = $value; Word = $word }
    })
    $named = @{}
    $faults = $null
    $tree = [Management.Automation.Language.Parser]::ParseFile($script, [ref]$null, [ref]$faults)
    if (-not $faults -and ($block = $tree.ParamBlock)) {
        # Only to be looked at. Asked for the file itself, `Get-Command` would take its path for a pattern.
        ${function:Invoke-Task} = $tree.GetScriptBlock()
        $command = Get-Command Invoke-Task
        $declared = @($block.Parameters.ForEach{ $command.Parameters[$_.Name.VariablePath.UserPath] })
        $taken = (Get-Binding $items.Where{ $_.Kind -eq 'argument' }.Word).BoundParameters.Keys
        $free = $declared.Where{ $_.Name -notin $taken }
        foreach ($item in $items.Where{ $_.Kind -ne 'argument' }) {
            foreach ($parameter in $free.Where{ $item.Name -in @($_.Name) + $_.Aliases }) {
                $named[$parameter.Name] = ConvertTo-Type $item.Value $parameter.ParameterType
                $item.Word = $null
            }
        }

        # The others stay `name=value` arguments, unless one would be refused or taken for a parameter's value.
        $others = $items.Where{ $_.Kind -eq 'variable' -and $_.Word }
        $binding = Get-Binding (@($named.Keys.ForEach{ "-${_}:0" }) + $items.Word)
        $rest = $declared.Where{ $_.Attributes.ValueFromRemainingArguments -contains $true }.Name
        $mistaken = $declared.Where{ $_.Name -notin $rest -and "$($binding.BoundParameters[$_.Name].Value)" -in $others.Word }
        if ($others -and ($mistaken -or ($command.Parameters.ContainsKey('PipelineVariable') -and -not $rest))) {
            [Console]::WriteLine("The script has no parameter left for these variables: $($others.Name -join ', ').")
            foreach ($item in $others) { $item.Word = $null }
        }
    }
    # `$?` tells the script's own `exit` from a program's exit code that the script has dealt with.
    $text = "& $(Quote $script) @SignalboxNamed $($items.Word); if (-not `$?) { exit `$LASTEXITCODE }"
    @{ Named = $named; Code = [scriptblock]::Create($text) }
} $args[0] @($args | Select-Object -Skip 1)

$SignalboxNamed = $SignalboxCall.Named
. $SignalboxCall.Code
