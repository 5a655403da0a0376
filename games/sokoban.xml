<!-- Night Shift: push each crate onto a ring. -->
<game title="Night Shift" size="960 600" background="#171a26"
      xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
      xsi:noNamespaceSchemaLocation="../schemas/game.xsd">
  <include library="pause"/>
  <var name="ui_accent" value="#6fe3b0"/><var name="ui_paper" value="#20253a"/>
  <var name="bay" value="0"/>
  <var name="fewest" value="[0, 0, 0, 0, 0]" persist="true"/>
  <!-- Five bays, side by side. # wall, - floor, o goal, $ crate, * crate on a goal, @ the porter. -->
  <var name="bays" value=".......  .######  .#######.  ########  #########
                          #######  ##--o-#  ##-----##  #--#---#  #oo-#---#
                          #-----#  #--$#-#  #--$#$--#  #-$--$-#  #o--$-$-#
                          #@$--o#  #@-$-o#  #-#ooo#-#  #-#oo#-#  #o-##-#-#
                          #-----#  ##---##  #--$*---#  #--$o--#  #--$-$@-#
                          #######  .#####.  ##--@--##  ##-@--##  #---#---#
                          .......  .......  .#######.  .######.  #########"/>

  <control name="left" keys="left a" pad="dpleft" repeat="0.13"/>
  <control name="right" keys="right d" pad="dpright" repeat="0.13"/>
  <control name="up" keys="up w" pad="dpup" repeat="0.13"/>
  <control name="down" keys="down s" pad="dpdown" repeat="0.13"/>
  <control name="undo" keys="z backspace" pad="b" repeat="0.1"/>
  <control name="again" label="Start again" keys="r" pad="y"/>

  <sound name="step" wave="noise" pitch="260" seconds="0.04" vary="3"/>
  <sound name="push" wave="triangle" pitch="A2" slide="-3" seconds="0.12"/>
  <sound name="home" wave="triangle" pitch="E5 B5" seconds="0.16"/>
  <sound name="done" wave="square" pitch="C5 E5 G5 C6" seconds="0.5"/>
  <particles name="confetti" life="0.6 1.2" speed="120 420" gravity="0 500" shape="square" size="9" spin="-400 400"
             tints="#ffd166 #6fe3b0 #ff7b8a #7cc4ff"/>

  <template name="floor" z="-2"><shape box="62 62" corner="4" fill="#272c40"/></template>
  <template name="goal" z="-1">
    <cell solid="false"/><shape circle="12" fill="#6fe3b030" stroke="#6fe3b0" stroke_width="3"/>
    <oscillate scale="0.1" seconds="1.6"/>
  </template>
  <template name="wall">
    <cell/><shape box="64 64" corner="5" fill="#39405e"/>
    <entity y="-5"><shape box="60 50" corner="5" fill="#59638c"/></entity>
  </template>
  <template name="crate" tags="loose">
    <var name="home" value="false"/>
    <cell/><shape box="54 54" corner="6" fill="#d9964a" stroke="#5a3a1c" stroke_width="3"/>
    <entity><shape path="M-18,-18H18V18H-18Z M-18,-18L18,18 M18,-18L-18,18" fill="none" stroke="#00000050" stroke_width="4"/></entity>
    <on event="tick">
      <set name="self.home" to="occupant(parent, self.cell.column, self.cell.row, 'goal') != none"/>
      <set name="self.shape.fill" to="'#6fe3b0' if self.home else '#d9964a'"/>
    </on>
    <on event="moved"><play sound="push"/></on>
    <on when="self.home"><play sound="home"/></on>
  </template>
  <template name="porter" tags="loose" z="1">
    <cell/><shape circle="22" fill="#7cc4ff" stroke="#1d3f66" stroke_width="3"/>
    <entity name="face">
      <shape box="22 30" corner="10" fill="#eef7ff"/>
      <repeat count="2" as="i"><entity x="4" y="{i * 14 - 7}"><shape circle="3.5" fill="#171a26"/></entity></repeat>
    </entity>
    <on event="press" control="left"><call routine="walk" dx="-1"/></on>
    <on event="press" control="right"><call routine="walk" dx="1"/></on>
    <on event="press" control="up"><call routine="walk" dy="-1"/></on>
    <on event="press" control="down"><call routine="walk" dy="1"/></on>
  </template>

  <routine name="walk">
    <var name="dx" value="0"/><var name="dy" value="0"/>
    <if that="not scene.solved">
      <let name="before" to="[[each, each.cell.column, each.cell.row] for each in all('loose')]"/>
      <let name="ahead" to="occupant(parent, self.cell.column + dx, self.cell.row + dy, 'crate')"/>
      <move target="ahead" columns="{dx}" rows="{dy}"/>
      <set name="face.angle" to="atan2(dy, dx)"/><set name="face.x" to="dx * 7"/><set name="face.y" to="dy * 7"/>
      <if that="fits(self, dx, dy)">
        <move columns="{dx}" rows="{dy}"/><add name="scene.history" by="[before]"/><play sound="step"/>
      </if>
    </if>
  </routine>

  <template name="pause_items">
    <entity extends="button"><text value="Start again"/><on event="click"><goto scene="warehouse" transition="dissolve"/></on></entity>
    <entity extends="button"><text value="Main menu"/><on event="click"><goto scene="title" transition="fade"/></on></entity>
  </template>

  <scene name="title" pausable="false">
    <entity x="100" y="140">
      <grid cell="64"/>
      <on event="start"><lay parent="self" art="##### #-$o# #$--# #o$o# #####" legend="#=wall -=floor o=floor+goal $=floor+crate"/></on>
    </entity>
    <entity extends="title_menu">
      <rect anchor="right" margin="70" width="400"/>
      <entity extends="title"><text value="Night Shift" size="64"/></entity>
      <repeat count="5" as="i">
        <entity extends="setting">
          <text value="Bay {i + 1}"/>
          <entity extends="caption"><text value="{'best: ' + text(game.fewest[i]) + ' steps' if game.fewest[i] else 'unsolved'}"/></entity>
          <on event="click"><set name="game.bay" to="i"/><goto scene="warehouse" transition="iris"/></on>
        </entity>
      </repeat>
      <entity extends="settings_button"/><entity extends="quit_button"/>
    </entity>
  </scene>

  <scene name="warehouse">
    <var name="rows" value="{[split(game.bays)[row * 5 + game.bay] for row in range(7)]}"/>
    <var name="history" value="[]"/>
    <var name="solved" value="false"/>
    <entity name="board" x="{480 - len(scene.rows[0]) * 32}" y="92">
      <grid cell="64" glide="0.11"/>
      <on event="start">
        <lay parent="self" art="{join(scene.rows)}"
             legend="#=wall -=floor o=floor+goal $=floor+crate *=floor+goal+crate @=floor+porter"/>
      </on>
    </entity>
    <entity extends="row">
      <rect anchor="top" margin="18"/>
      <entity extends="stat"><var name="caption" value="BAY"/><text value="{game.bay + 1}"/></entity>
      <entity extends="stat"><var name="caption" value="STEPS"/><text value="{len(scene.history)}"/></entity>
      <entity extends="stat"><var name="caption" value="FEWEST"/><text value="{game.fewest[game.bay] or '–'}"/></entity>
    </entity>
    <entity extends="caption" x="480" y="572"><text value="Push each crate onto a ring  ·  Undo: {keys_of('undo')}  ·  Start again: {keys_of('again')}"/></entity>
    <entity name="done" extends="menu" visible="false">
      <entity extends="heading"><text value="Done in {len(scene.history)} steps" size="30"/></entity>
      <entity extends="button" visible="{game.bay lt 4}">
        <text value="Next bay"/><on event="click"><add name="game.bay" by="1"/><goto scene="warehouse" transition="slide"/></on>
      </entity>
      <entity extends="pause_items"/>
    </entity>

    <on event="press" control="again" if="not scene.solved"><goto scene="warehouse"/></on>
    <on event="press" control="undo" if="scene.history and not scene.solved">
      <each of="{scene.history[-1]}" as="was">
        <set name="was[0].cell.column" to="was[1]"/><set name="was[0].cell.row" to="was[2]"/>
      </each>
      <set name="scene.history" to="scene.history[:-1]"/>
    </on>
    <on when="not [each for each in all('crate') if not each.home]">
      <set name="scene.solved" to="true"/><play sound="done"/>
      <each of="crate" as="each"><burst particles="confetti" count="40" x="{each.world_x}" y="{each.world_y}"/></each>
      <set name="game.fewest[game.bay]" to="min(game.fewest[game.bay] or 1e9, len(scene.history))"/>
      <wait seconds="1"/><set name="done.visible" to="true"/>
    </on>
  </scene>

  <routine name="play">
    <var name="keys" type="text"/>
    <each of="{[key for key in keys]}" as="key">
      <let name="control" to="['left', 'right', 'up', 'down', 'undo'][index('lrudz', key)]"/>
      <press control="{control}"/><release control="{control}"/><wait seconds="0.03"/>
    </each>
  </routine>
  <test name="every bay can be solved" scene="warehouse">
    <each of="{split('rrr
                      rrrlulur
                      udllurlluururdurrd
                      luluurrdrddlurrruuulldduurrdluld
                      dlullrrrruuulldllldludddruuurrrurrdlllllrrrdurrddllllldlu')}" as="solution">
      <call routine="play" keys="{solution}"/><expect that="scene.solved"/><wait seconds="1.1"/>
      <click text="{'Next bay' if game.bay lt 4 else 'Main menu'}"/><wait seconds="0.1"/>
    </each>
    <expect that="scene.name == 'title' and game.fewest[:2] == [3, 8] and min(game.fewest) gt 0"/>
  </test>
  <test name="a wall stops a crate, and undo takes back pushes" scene="warehouse">
    <call routine="play" keys="urdd"/>
    <expect that="len(scene.history) == 3 and occupant(board, 2, 4, 'crate')"/>
    <call routine="play" keys="zzzz"/>
    <expect that="occupant(board, 2, 3, 'crate') and occupant(board, 1, 3, 'porter')"/>
  </test>
  <test name="the menus lead into the game, pause it, and lead back">
    <click text="Bay 3"/><wait seconds="0.6"/><expect that="game.bay == 2 and count('crate') == 4"/>
    <press key="escape"/><release key="escape"/><wait seconds="0.1"/><click text="Settings"/><wait seconds="0.1"/>
    <click text="Back"/><wait seconds="0.1"/><click text="Resume"/><wait seconds="0.1"/><expect that="scene.name == 'warehouse' and time lt 0.8"/>
    <press key="pad_start"/><wait seconds="0.1"/><click text="Main menu"/><wait seconds="0.1"/><expect that="scene.name == 'title'"/>
  </test>
  <test name="a longer solution leaves the record alone" scene="warehouse">
    <call routine="play" keys="rrr"/><wait seconds="1.1"/><click text="Start again"/><wait seconds="0.1"/>
    <call routine="play" keys="udrrr"/><expect that="scene.solved and game.fewest[0] == 3"/>
  </test>
</game>
