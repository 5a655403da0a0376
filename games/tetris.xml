<!-- Fourfall: fit falling pieces into full rows. -->
<game title="Fourfall" size="720 660" background="#0d0f1c"
      xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
      xsi:noNamespaceSchemaLocation="../schemas/game.xsd">
  <include library="pause"/>
  <var name="ui_accent" value="#b872ff"/><var name="ui_paper" value="#161a30"/>
  <var name="best" value="0" persist="true"/>
  <var name="first_level" value="1" persist="true"/>
  <var name="kinds" value="IJLOSTZ"/>
  <var name="shapes" value="['.... IIII .... ....', 'J.. JJJ ...', '..L LLL ...', 'OO OO', '.SS SS. ...', '.T. TTT ...', 'ZZ. .ZZ ...']"/>
  <var name="colors" value="['#3fd5f0', '#4f7cff', '#ff9f40', '#ffd84a', '#58dd7a', '#b872ff', '#ff5d73']"/>
  <!-- Where a piece may slip to when it turns clockwise, from each of its four ways up. -->
  <var name="kicks" value="[[[-1, 0], [-1, -1], [0, 2], [-1, 2]], [[1, 0], [1, 1], [0, -2], [1, -2]],
                            [[1, 0], [1, -1], [0, 2], [1, 2]], [[-1, 0], [-1, 1], [0, -2], [-1, -2]]]"/>
  <var name="long_kicks" value="[[[-2, 0], [1, 0], [-2, 1], [1, -2]], [[-1, 0], [2, 0], [-1, -2], [2, 1]],
                                 [[2, 0], [-1, 0], [2, -1], [-1, 2]], [[1, 0], [-2, 0], [1, 2], [-2, -1]]]"/>

  <control name="left" keys="left a" pad="dpleft" delay="0.16" repeat="0.035"/>
  <control name="right" keys="right d" pad="dpright" delay="0.16" repeat="0.035"/>
  <control name="down" label="Hurry" keys="down s" pad="dpdown" delay="0.035" repeat="0.035"/>
  <control name="turn" keys="up w x" pad="a"/>
  <control name="turn_back" keys="z" pad="b"/>
  <control name="drop" keys="space" pad="dpup"/>
  <control name="hold" keys="c shift" pad="leftshoulder rightshoulder"/>

  <sound name="turn" wave="triangle" pitch="A4" seconds="0.04"/>
  <sound name="land" wave="triangle" pitch="C3" slide="-7" seconds="0.1"/>
  <sound name="clear" wave="square" pitch="C5 E5 G5 C6" seconds="0.25"/>
  <sound name="over" wave="saw" pitch="G3 E3 C3 G2" seconds="0.9"/>
  <particles name="spark" life="0.3 0.7" speed="40 260" gravity="0 400" shape="square" size="7 2" blend="add"/>

  <template name="block">
    <var name="symbol" type="text"/><var name="color" value="{game.colors[index(game.kinds, self.symbol)]}"/>
    <cell/><shape box="26 26" corner="4" fill="{self.color}"/>
    <entity name="gloss" y="-7"><shape box="20 6" corner="3" fill="#ffffff50"/></entity>
  </template>
  <template name="outline" extends="block">
    <shape box="24 24" fill="#ffffff08" stroke="{self.color}" stroke_width="2" opacity="0.5"/>
    <entity name="gloss" remove="true"/>
  </template>
  <template name="figurine">
    <var name="kind" value="T"/><var name="made_of" value="block"/>
    <cell column="{4 if self.kind == 'O' else 3}"/>
    <on event="start">
      <lay parent="self" art="{game.shapes[index(game.kinds, self.kind)]}" legend="{game.kinds}={self.made_of}"/>
    </on>
  </template>
  <template name="preview" extends="figurine"><cell column="{-1 if self.kind == 'O' else -2}"/></template>

  <template name="falling" extends="figurine" z="1">
    <var name="rested" value="0"/><var name="reprieves" value="15"/><var name="fall" value="0"/>
    <on event="start">
      <spawn name="ghost" extends="figurine" parent="well">
        <var name="kind" value="{self.kind}"/><var name="made_of" value="outline"/><cell solid="false"/>
      </spawn>
      <emit event="filled" if="not fits(self)"/>
    </on>
    <on event="destroy"><destroy target="ghost"/></on>
    <on event="press" control="left" if="not (event.repeated and held('right'))"><move columns="-1"/></on>
    <on event="press" control="right" if="not (event.repeated and held('left'))"><move columns="1"/></on>
    <on event="press" control="turn"><call routine="turn" way="1"/></on>
    <on event="press" control="turn_back"><call routine="turn" way="-1"/></on>
    <on event="press" control="down" if="fits(self, 0, 1)"><move rows="1"/><add name="scene.score" by="1"/></on>
    <on event="press" control="drop">
      <add name="scene.score" by="2 * room(self, 0, 1)"/><move rows="{room(self, 0, 1)}"/><call routine="land"/>
    </on>
    <on event="press" control="hold" if="scene.may_hold">
      <set name="scene.bag" to="[scene.held] + scene.bag" if="scene.held"/>
      <set name="scene.held" to="self.kind"/><set name="scene.may_hold" to="false"/>
      <destroy/><emit event="deal"/>
    </on>
    <!-- A piece that has landed can be kept alive by moving it, but only so often. -->
    <on event="moved" if="self.rested and self.reprieves">
      <set name="self.rested" to="0"/><add name="self.reprieves" by="-1"/>
    </on>
    <on event="tick">
      <add name="self.fall" by="dt * 1.35 ** (scene.level - 1)"/>
      <if that="self.fall ge 1">
        <add name="self.cell.row" by="min(floor(self.fall), room(self, 0, 1))"/><set name="self.fall" to="self.fall % 1"/>
      </if>
      <let name="gap" to="room(self, 0, 1)"/>
      <set name="ghost.cell.column" to="self.cell.column"/><set name="ghost.cell.row" to="self.cell.row + gap"/>
      <set name="ghost.cell.turn" to="self.cell.turn"/>
      <add name="self.rested" by="dt" if="gap == 0"/>
      <call routine="land" if="gap == 0 and self.rested ge 0.5"/>
    </on>
  </template>

  <routine name="turn">
    <var name="way" type="number"/>
    <let name="kicks" to="(game.long_kicks if self.kind == 'I' else game.kicks)[self.cell.turn - (way == -1)]"/>
    <move turn="{way}" nudges="{[[kick[0] * way, kick[1] * way] for kick in kicks]}"/><play sound="turn"/>
  </routine>
  <routine name="land"><stamp extends="block"/><play sound="land"/><destroy/><emit event="settled"/></routine>

  <template name="pause_items">
    <entity extends="button"><text value="New game"/><on event="click"><goto scene="play" transition="wipe"/></on></entity>
    <entity extends="button"><text value="Main menu"/><on event="click"><goto scene="title" transition="fade"/></on></entity>
  </template>
  <template name="tray" extends="panel">
    <var name="caption" type="text"/>
    <rect width="150" height="130" padding="12"/>
    <entity extends="caption"><text value="{parent.caption}" size="12" tracking="0.12"/></entity>
  </template>

  <scene name="title" pausable="false">
    <repeat count="21" as="i">
      <entity x="{i * 131 % 700}" y="{random(0, 660)}" vy="{random(15, 45)}" spin="{random(-14, 14)}" scale="{random(0.6, 1.2)}">
        <grid cell="28"/><wrap margin="110"/>
        <entity extends="preview"><var name="kind" value="{game.kinds[i % 7]}"/></entity>
      </entity>
    </repeat>
    <entity x="360" y="330" z="1"><shape box="720 660" gradient="radial-gradient(#0d0f1cf4 40%, #0d0f1c80)"/></entity>
    <entity extends="title_menu">
      <rect width="380"/>
      <entity extends="title"><text value="FOURFALL" tracking="0.04"/></entity>
      <entity extends="stat"><var name="caption" value="BEST"/><text value="{game.best}"/></entity>
      <entity extends="button"><text value="Play"/><on event="click"><goto scene="play" transition="wipe"/></on></entity>
      <entity extends="slider"><text value="Level {game.first_level}"/><slider bind="game.first_level" low="1" high="10" step="1"/></entity>
      <entity extends="settings_button"/><entity extends="quit_button"/>
    </entity>
  </scene>

  <scene name="play">
    <var name="bag" value="[]"/><var name="held" value="" type="text"/><var name="may_hold" value="true"/>
    <var name="score" value="0"/><var name="lines" value="0"/><var name="level" value="{game.first_level}"/>

    <entity extends="panel" layer="main" x="360" y="358"><rect width="292" height="572"/><shape corner="8"/></entity>
    <repeat count="9" as="i"><entity x="{248 + i * 28}" y="358"><shape box="1 560" fill="#ffffff0a"/></entity></repeat>
    <entity name="well" x="220" y="22"><grid size="10 22" cell="28"/></entity>
    <entity extends="column" layer="main">
      <rect anchor="top_left" margin="35 72"/><layout gap="24"/>
      <entity extends="tray">
        <var name="caption" value="HOLD"/>
        <entity name="shelf" x="10" y="-10" scale="0.8"><grid cell="28"/></entity>
      </entity>
      <entity extends="stat"><var name="caption" value="SCORE"/><text value="{scene.score}"/></entity>
      <entity extends="stat"><var name="caption" value="LINES"/><text value="{scene.lines}"/></entity>
      <entity extends="stat"><var name="caption" value="LEVEL"/><text value="{scene.level}"/></entity>
      <entity extends="stat"><var name="caption" value="BEST"/><text value="{game.best}"/></entity>
    </entity>
    <entity extends="column" layer="main">
      <rect anchor="top_right" margin="35 72"/>
      <entity extends="tray">
        <var name="caption" value="NEXT"/><rect height="260"/>
        <entity name="queue" x="10" y="-76" scale="0.8"><grid cell="28"/></entity>
      </entity>
      <repeat count="{len(inputs())}" as="i">
        <entity extends="caption">
          <rect padding="6 2"/><layout direction="row" justify="end"/><text value="{input_label(inputs()[i])}" align="left"/>
          <entity extends="label"><text value="{keys_of(inputs()[i])}" size="14"/></entity>
        </entity>
      </repeat>
    </entity>
    <entity name="over" extends="menu" visible="false">
      <entity extends="heading"><text value="The well is full"/></entity>
      <entity extends="caption"><rect height="32"/><text value="{'A new best' if 0 lt scene.score == game.best else 'Score'}: {scene.score}"/></entity>
      <entity extends="pause_items"/>
    </entity>

    <on event="start"><emit event="deal"/></on>
    <on event="deal">
      <add name="scene.bag" by="shuffle(game.kinds)" if="len(scene.bag) le 3"/>
      <spawn name="piece" extends="falling" parent="well"><var name="kind" value="{scene.bag[0]}"/><cell row="2"/></spawn>
      <set name="scene.bag" to="scene.bag[1:]"/>
      <destroy target="preview"/>
      <spawn extends="preview" parent="shelf" if="scene.held"><var name="kind" value="{scene.held}"/></spawn>
      <repeat count="3" as="i">
        <spawn extends="preview" parent="queue"><var name="kind" value="{scene.bag[i]}"/><cell row="{i * 3}"/></spawn>
      </repeat>
    </on>
    <on event="settled">
      <let name="rows" to="full_rows(well)"/>
      <if that="rows">
        <play sound="clear" speed="{1 + len(rows) / 8}"/>
        <each of="{[each for row in rows for each in in_row(well, row)]}" as="each">
          <set name="each.shape.fill" to="'white'"/><tween name="each.scale" to="0" seconds="0.25" ease="in_back"/>
          <burst particles="spark" count="6" x="{each.world_x}" y="{each.world_y}" tint="{each.color}"/>
        </each>
        <add name="scene.score" by="[0, 100, 300, 500, 800][len(rows)] * scene.level"/>
        <add name="scene.lines" by="len(rows)"/><set name="scene.level" to="game.first_level + scene.lines // 10"/>
        <wait seconds="0.25"/><collapse target="well" rows="{rows}"/>
      </if>
      <set name="scene.may_hold" to="true"/><wait seconds="0"/><emit event="deal"/>
    </on>
    <on event="filled">
      <destroy target="piece"/><play sound="over"/>
      <wait seconds="0.8"/><set name="over.visible" to="true"/>
    </on>
    <on event="tick"><set name="game.best" to="max(game.best, scene.score)"/></on>
  </scene>

  <routine name="tap">
    <var name="keys" type="text"/>
    <each of="{split(keys)}" as="key"><press control="{key}"/><release control="{key}"/><wait seconds="0.05"/></each>
  </routine>
  <test name="each seven pieces are one of each kind" scene="play">
    <let name="dealt" to="[]"/>
    <repeat count="7"><add name="dealt" by="[piece.kind]"/><call routine="tap" keys="drop"/></repeat>
    <expect that="join(sorted(dealt), '') == game.kinds"/>
  </test>
  <test name="a long piece kicks off the wall, and clears four rows" scene="play">
    <lay parent="well" art="{'.......... ' * 17 + '.J........ ' + '.OOOOOOOOO ' * 4}" legend="JO=block"/>
    <set name="scene.bag" to="['I'] + scene.bag"/>
    <call routine="tap" keys="hold turn left left left left left left"/><expect that="piece.cell.column == -2"/>
    <call routine="tap" keys="turn_back"/><expect that="piece.cell.column == 0 and piece.cell.turn == 0"/>
    <call routine="tap" keys="turn left left drop"/><wait seconds="0.3"/>
    <expect that="scene.lines == 4 and scene.score gt 800 and len(in_row(well, 21)) == 1"/>
  </test>
  <test name="hold swaps once for each piece" scene="play">
    <let name="first" to="piece.kind"/>
    <call routine="tap" keys="hold hold"/><expect that="scene.held == first and piece.kind != first"/>
    <call routine="tap" keys="drop hold"/><expect that="piece.kind == first"/>
  </test>
  <test name="a piece left alone lands where its ghost was" scene="play">
    <wait seconds="0.1"/><let name="row" to="ghost.cell.row"/><let name="first" to="piece"/>
    <wait until="not first" seconds="25"/><expect that="row == 20 and in_row(well, 21)"/>
  </test>
  <test name="a full well ends the game, and Enter starts another" scene="play">
    <while that="not over.visible" most="60"><call routine="tap" keys="drop"/></while>
    <press key="enter"/><wait seconds="0.1"/><expect that="game.best gt 0 and scene.score == 0 and piece"/>
  </test>
  <test name="the menus lead into the game, pause it, and lead back">
    <click text="Play"/><wait seconds="0.6"/><expect that="piece"/>
    <press key="escape"/><release key="escape"/><wait seconds="0.1"/><click text="Settings"/><wait seconds="0.1"/>
    <click text="Back"/><wait seconds="0.1"/><click text="Resume"/><wait seconds="0.1"/><expect that="scene.name == 'play' and time lt 0.8"/>
    <press key="pad_start"/><wait seconds="0.1"/><click text="Main menu"/><wait seconds="0.1"/><expect that="scene.name == 'title'"/>
  </test>
  <test name="the title's slider chooses the first level">
    <press key="down"/><press key="right"/><click text="Play"/><wait seconds="0.1"/><expect that="scene.level == 2"/>
  </test>
</game>
